// The story of one claimed request, from the inbox to its recorded outcome.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "auditor/auditor.h"
#include "core/keyring.h"
#include "core/log.h"
#include "executor/backend.h"
#include "ingest/inbox.h"
#include "policy/policy.h"
#include "scrubber/scrubber.h"
#include "store/file_store.h"

namespace glovebox::pipeline {

// The stages, which outlive whatever holds this. Each is thread-safe.
struct Stages {
  const KeyRing& keys;
  const scrubber::Scrubber& scrubber;
  const policy::Policy& policy;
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
  Pipeline(Stages stages, std::int64_t max_attempts, std::map<std::string, std::string> secrets);

  // Gives the `finished` record, or nothing if the claim has passed to another worker. Throws if the outcome cannot
  // be recorded; the claim's lease then runs out, and the request is claimed again.
  std::optional<auditor::Record> process(const ingest::Claimed& claimed) const;

 private:
  std::optional<auditor::Record> run(const Claim& claim, Request& request) const;
  std::optional<Outcome> obstacle(const Claim& claim, Request& request, const policy::Decision& decision) const;
  [[nodiscard]] executor::Job job_for(const Request& request, const policy::Decision& decision) const;
  std::optional<auditor::Record> give_up(const Claim& claim) const;

  Stages stages_;
  std::int64_t max_attempts_;
  std::map<std::string, std::string> secrets_;
  auditor::Confinement confinement_;
};

}  // namespace glovebox::pipeline
