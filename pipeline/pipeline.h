// The story of one claimed request, from the inbox to its recorded outcome.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "auditor/auditor.h"
#include "core/keyring.h"
#include "core/log.h"
#include "executor/backend.h"
#include "ingest/inbox.h"
#include "pipeline/live_policy.h"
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
  executor::Backend& backend;
  ingest::Inbox& inbox;
  auditor::Auditor& auditor;
  store::Database& database;
  const store::FileStore& files;
  const Logger& log;
};

// Thread-safe.
class Pipeline {
 public:
  // `secrets` holds, by name, every value that a profile grants. The scrubber must know them too.
  // `keyring` is read afresh for each decision, which may be signed with a key that is newer than this worker.
  Pipeline(Stages stages, std::int64_t max_attempts, std::map<std::string, std::string> secrets,
           std::filesystem::path keyring, std::optional<policy::ReviewSettings> review);

  // Gives the `finished` or `held` record, or nothing if the claim has passed to another worker. Throws if the outcome
  // cannot be recorded; the claim's lease then runs out, and the request is claimed again.
  std::optional<auditor::Record> process(const ingest::Claimed& claimed) const;

 private:
  using Held = std::optional<auditor::HeldJob>;

  std::optional<auditor::Record> run(const Claim& claim, Request& request, const Held& held) const;
  std::optional<Outcome> obstacle(const Claim& claim, Request& request, const policy::Decision& decision,
                                  const Held& held) const;
  [[nodiscard]] std::optional<Outcome> unless_approved(const auditor::HeldJob& held, const Request& request) const;
  [[nodiscard]] Outcome hold_or_deny(const Claim& claim, const policy::Decision& decision, std::int64_t until_us) const;
  [[nodiscard]] executor::Job job_for(const Request& request, const policy::Decision& decision) const;
  std::optional<auditor::Record> give_up(const Claim& claim) const;

  Stages stages_;
  std::int64_t max_attempts_;
  std::map<std::string, std::string> secrets_;
  std::filesystem::path keyring_;
  std::optional<policy::ModelReview> review_;
  auditor::Confinement confinement_;
};

}  // namespace glovebox::pipeline
