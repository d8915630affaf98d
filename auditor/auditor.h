// Records what happens to each request.
#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "auditor/entries.h"
#include "auditor/journal.h"
#include "store/claim_ledger.h"
#include "store/group_commit.h"

namespace glovebox::auditor {

// Proof that a `started` record is durable. Borrows the claim and the admission.
class Attempt {
 private:
  friend class Auditor;
  Attempt(const Claim& claim, const Admission& admission) : claim_(claim), admission_(admission) {}
  const Claim& claim_;
  const Admission& admission_;
};

struct RecordedOutcome {
  std::int64_t seq = 0;
  std::string request_digest;
};

std::map<RequestKey, RecordedOutcome> find_outcomes(store::Transaction& transaction, std::span<const RequestKey> keys);

// Thread-safe; concurrent calls share commits. Each call returns once its record is durable, waits out an absent
// database for as long as its patience lasts, and gives nothing if the claim has passed to another worker.
class Auditor {
 public:
  Auditor(store::Database& database, store::ClaimLedger& claims, std::string worker, store::Patience patience);

  [[nodiscard]] std::optional<Attempt> begin(const Claim& claim, const Admission& admission,
                                             const Confinement& confinement);

  // Both record the outcome, delete the original request and queue the result and alerts, in one transaction.
  std::optional<Record> finish(const Attempt& attempt, const Report& report);
  std::optional<Record> refuse(const Claim& claim, const Admission& admission, const Report& report);

  [[nodiscard]] const std::string& worker() const { return worker_; }
  // The `configuration` record that applies to requests from now on.
  void set_configuration(std::int64_t seq) { configuration_ = seq; }
  [[nodiscard]] std::int64_t configuration() const { return configuration_; }

  // For the intake, which decides under the chain's lock.
  Journal& journal() { return journal_; }
  Record reject(Appender& appender, const Rejection& rejection) const;

 private:
  struct Entry {
    const Claim& claim;
    PreparedDraft draft;
    std::optional<Record> record;
  };

  std::optional<Record> submit(const Claim& claim, Draft draft);
  void append_all(Appender& appender, std::span<Entry* const> entries);

  store::ClaimLedger& claims_;
  std::string worker_;
  std::atomic<std::int64_t> configuration_ = 0;
  Journal journal_;
  store::GroupCommit<Entry> group_;
};

}  // namespace glovebox::auditor
