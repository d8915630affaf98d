// Jobs that wait for a person, and what that person decides. docs/policy.md is the manual.
//
// The `held` record and the decision are both signed. So whoever controls the database can neither approve a job, nor
// show its reviewer other code than would run.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "auditor/acts.h"
#include "auditor/entries.h"
#include "auditor/journal.h"

namespace glovebox::auditor {

enum class Standing { kPending, kApproved, kRejected, kExpired, kDamaged, kErased };
constexpr auto names_of(Standing /*tag*/) {
  return names("pending", "approved", "rejected", "expired", "damaged", "erased");
}

// Of one that is damaged, only the record and the standing are set.
struct HeldJob {
  Record record;
  Standing standing = Standing::kDamaged;
  std::string request_digest;
  std::int64_t expires_us = 0;
  std::vector<RaisedAlert> alerts;
  std::optional<Record> decision;
  std::string reason;  // the reviewer's
};

// The `held` records of those of `keys` that were ever held.
std::map<RequestKey, std::int64_t> find_held(store::Transaction& transaction, std::span<const RequestKey> keys);

// Nothing if the request was never held. A decision that none of `signers` signed for this very hold is passed over.
std::optional<HeldJob> read_held(store::Transaction& transaction, const PublicKeys& signers, const RequestKey& key);

struct Ruling {
  RequestKey key;
  bool approves = false;
  std::string request_digest;  // if not empty, the request must have it
};

// Appends the signed decision, and calls `wake` in the same transaction. Gives its seq, or why the job is not pending.
Expected<std::int64_t> decide_held(Journal& journal, const KeyRing& keys, const Asker& asker, const Ruling& ruling,
                                   const std::function<void(store::Transaction&)>& wake);

struct HeldFilter {
  std::optional<std::string> agent_id;
  std::optional<std::string> id;
  bool settled_too = false;  // and not only those that wait for a decision
  std::int64_t limit = 1000;
};

// One line of JSON for each, the oldest first.
std::vector<Scrubbed> list_held(store::Database& database, const PublicKeys& signers, const HeldFilter& filter);
// The same, with the whole request and the findings.
std::optional<Scrubbed> show_held(store::Database& database, const PublicKeys& signers, const RequestKey& key);

}  // namespace glovebox::auditor
