// The record of which key ring a database belongs with.
#pragma once

#include <span>

#include "auditor/journal.h"
#include "core/keyring.h"

namespace glovebox::auditor {

enum class RingState { kUnrecorded, kSame, kDifferent };

RingState compare_ring(store::Transaction& transaction, std::span<const KeyInfo> keys);

// Records the ring if none is recorded yet. Returns false if another one is.
[[nodiscard]] bool adopt_ring(Journal& journal, std::span<const KeyInfo> keys);

}  // namespace glovebox::auditor
