#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>

#include "core/message.h"
#include "store/database.h"

namespace glovebox::store {

// The inbox as the auditor sees it: claims are checked and closed in the transaction that records them.
class ClaimLedger {
 public:
  virtual ~ClaimLedger() = default;

  // Those of the claims that still stand. Two may be of one row, if this worker lost it and claimed it again.
  virtual std::set<const Claim*> standing(Transaction& transaction, std::span<const Claim* const> claims) = 0;

  // Deletes the request of each claim that still stands. Gives, for each, how many messages await its result.
  virtual std::map<const Claim*, std::int64_t> close(Transaction& transaction,
                                                     std::span<const Claim* const> claims) = 0;

  // Gives up a claim that still stands, as if it had never been made, and keeps its request from workers until that
  // time. Gives how many messages await its result.
  virtual std::optional<std::int64_t> park(Transaction& transaction, const Claim& claim, std::int64_t until_us) = 0;
};

}  // namespace glovebox::store
