// The story of one claimed request, from the inbox to its recorded outcome.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <stop_token>
#include <string>

#include "auditor/agent_keys.h"
#include "auditor/auditor.h"
#include "core/keyring.h"
#include "core/log.h"
#include "executor/backends.h"
#include "ingest/inbox.h"
#include "pipeline/live_policy.h"
#include "pipeline/metrics.h"
#include "pipeline/proxies.h"
#include "pipeline/workspace.h"
#include "policy/policy.h"
#include "policy/review/model_review.h"
#include "scrubber/scrubber.h"
#include "store/file_store.h"

namespace glovebox::pipeline {

// The stages, which outlive whatever holds this. Each is thread-safe.
struct Stages {
  const KeyRing& keys;
  const scrubber::Scrubber& scrubber;
  const policy::Policy& policy;
  LivePolicy& profiles;
  executor::Backends& backends;
  ingest::Inbox& inbox;
  auditor::Auditor& auditor;
  store::Database& database;
  const store::FileStore& files;
  const store::WorkspaceStore& workspaces;
  auditor::KeyDirectory& agent_keys;
  Metrics& metrics;
  const Logger& log;
};

struct PipelineSettings {
  ingest::Capacity capacity;
  std::map<std::string, std::string> secrets;  // every value that a profile grants; the scrubber must know them too
  std::function<PublicKeys()> signers;         // asked afresh, since a decision's key may be newer than this worker
  std::optional<policy::ReviewSettings> review;
};

// What joins a job to whoever claimed it.
struct Tether {
  std::stop_token unwanted;           // the job has been cancelled, or the claim is lost
  std::function<void()> on_executed;  // if set, called once nothing is left but to record its outcome
};

// Thread-safe.
class Pipeline {
 public:
  Pipeline(Stages stages, PipelineSettings settings);

  [[nodiscard]] const ingest::Capacity& capacity() const { return settings_.capacity; }

  // Gives the `finished` or `held` record, or nothing if the claim has passed to another worker. Throws if the outcome
  // cannot be recorded; the claim's lease then runs out, and the request is claimed again.
  std::optional<auditor::Record> process(const ingest::Claimed& claimed, const Tether& tether) const;

 private:
  using Held = std::optional<auditor::HeldJob>;

  // What came before this claim.
  struct Past {
    Held held;
    std::optional<Outcome> end;  // the outcome, if that alone settles it
  };

  [[nodiscard]] std::optional<Outcome> ended_already(const ingest::Claimed& claimed, const Request& request) const;
  std::optional<auditor::Record> run(const Claim& claim, Request& request, const Past& past,
                                     const Tether& tether) const;
  std::optional<Outcome> obstacle(Request& request, const policy::Decision& decision, const Past& past,
                                  std::optional<Workspace>& workspace) const;
  std::shared_ptr<const scrubber::Scrubber> scrubber_for(const Request& request, const policy::Decision& decision,
                                                         std::optional<Workspace>& workspace) const;
  [[nodiscard]] std::optional<Outcome> unless_approved(const auditor::HeldJob& held, const Request& request) const;
  [[nodiscard]] Outcome hold_or_deny(const Claim& claim, const policy::Decision& decision, std::int64_t until_us) const;
  Outcome execute(const Request& request, const policy::Decision& decision, const std::optional<Workspace>& workspace,
                  executor::OutputSink& output, const std::stop_token& unwanted) const;
  std::optional<auditor::Record> noted(const Claim& claim, Status status, std::optional<auditor::Record> record) const;
  std::optional<auditor::Record> give_up(const Claim& claim, Status status, std::string reason) const;

  Stages stages_;
  PipelineSettings settings_;
  std::optional<policy::ModelReview> review_;
  mutable Proxies proxies_{settings_.secrets};
};

}  // namespace glovebox::pipeline
