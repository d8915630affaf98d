// Deciding what an erasure takes. Private to this folder.
#pragma once

#include <span>
#include <vector>

#include "auditor/erasure.h"

namespace glovebox::auditor {

// Records that are erased or kept together.
struct Unit {
  std::int64_t ErasureTally::* kind = nullptr;
  std::vector<std::int64_t> seqs;
};

// All that the selector names and that still has text, oldest first. This may read much, so no lock should be held.
std::vector<Unit> find_units(store::Transaction& transaction, const PublicKeys& keys, const Selector& selector);

// Those of the units' records that may go now, ascending. It adds them, their files and workspaces, and what stays to
// `receipt`. The answer holds for as long as the transaction has the head of the chain.
std::vector<std::int64_t> judge_units(store::Transaction& transaction, const KeyRing& keys, const Selector& selector,
                                      std::span<const Unit> units, ErasureReceipt& receipt);

}  // namespace glovebox::auditor
