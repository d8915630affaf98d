#pragma once

#include "auditor/auditor.h"
#include "policy/profiles.h"
#include "scrubber/scrubber.h"
#include "store/workspace_store.h"

namespace glovebox::pipeline {

// One job's use of its workspace. It borrows the store and the grant.
class Workspace {
 public:
  Workspace(const store::WorkspaceStore& store, const Request& request, const policy::WorkspaceGrant& grant)
      : store_(store), key_{request.key.agent_id, request.workspace, request.profile}, grant_(grant) {}

  // Gives the job's outcome if the workspace cannot be used.
  std::optional<Outcome> open(const Limits& limits);

  [[nodiscard]] const Tree& tree() const { return snapshot_.tree; }
  [[nodiscard]] std::int64_t quota_mb() const { return grant_.quota_mb; }
  // With all that its earlier jobs were given.
  store::GrantedSecrets& secrets() { return snapshot_.secrets; }

  // Stores what the job left, or adds to its outcome why that cannot be kept. The workspace changes only through the
  // work that is returned, which borrows this.
  auditor::Alongside close(Outcome& outcome, const Redactor& redactor);

 private:
  const store::WorkspaceStore& store_;
  store::WorkspaceKey key_;
  const policy::WorkspaceGrant& grant_;
  std::string ref_;
  store::Snapshot snapshot_;
};

// The scrubber for a job that can read these secrets. `configured` has the values that `scrubber` knows.
std::shared_ptr<const scrubber::Scrubber> scrubber_knowing(const store::GrantedSecrets& secrets,
                                                           const std::map<std::string, std::string>& configured,
                                                           const scrubber::Scrubber& scrubber);

}  // namespace glovebox::pipeline
