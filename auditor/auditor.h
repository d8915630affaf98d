// Records what happens to each request.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "auditor/approvals.h"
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

// Work that is committed with an outcome or not at all, and that may add to the report. It is called afresh for each
// try, and never for a claim that has been lost.
using Alongside = std::function<void(store::Transaction&, Report&)>;

// How far an earlier claim got with a job.
enum class Progress { kNone, kStarted, kStartedWithEgress };

// Final ones only.
std::map<RequestKey, RecordedOutcome> find_outcomes(store::Transaction& transaction, std::span<const RequestKey> keys);

// Thread-safe; concurrent calls share commits. Each call returns once its record is durable, waits out an absent
// database for as long as its patience lasts, and gives nothing if the claim has passed to another worker.
class Auditor {
 public:
  Auditor(store::Database& database, store::ClaimLedger& claims, std::string worker, store::Patience patience);

  [[nodiscard]] std::optional<Attempt> begin(const Claim& claim, const Admission& admission,
                                             const Confinement& confinement);

  // Both record the outcome, delete the original request and queue the result and alerts, in one transaction.
  std::optional<Record> finish(const Attempt& attempt, const Report& report, const Alongside& alongside = {});
  std::optional<Record> refuse(const Claim& claim, const Admission& admission, const Report& report);

  // Records the hold, gives the claim up and queues the `held` result and the alerts, in one transaction.
  std::optional<Record> hold(const Claim& claim, const Admission& admission, const Report& report,
                             std::int64_t expires_us, const KeyRing& signer);
  // Where a job that was held stands. If it is still pending and `may_wait`, the claim is given up again.
  // Decisions are made under the same lock, so none is missed.
  HeldJob resume(const Claim& claim, const PublicKeys& signers, bool may_wait);

  // If an earlier claim started the job, the loss of its worker is recorded, once.
  Progress record_loss(const Claim& claim);

  [[nodiscard]] const std::string& worker() const { return worker_; }

  // For the intake, which decides under the chain's lock.
  Journal& journal() { return journal_; }
  Record reject(Appender& appender, const Rejection& rejection) const;

 private:
  struct Entry {
    const Claim& claim;
    PreparedDraft draft;
    std::optional<Record> record;
  };

  std::optional<Record> conclude(const Claim& claim, const Admission& admission, const Report& report,
                                 bool never_started, const Alongside& alongside);
  std::optional<Record> submit(const Claim& claim, Draft draft);
  void append_all(Appender& appender, std::span<Entry* const> entries);

  store::ClaimLedger& claims_;
  std::string worker_;
  Journal journal_;
  store::GroupCommit<Entry> group_;
};

}  // namespace glovebox::auditor
