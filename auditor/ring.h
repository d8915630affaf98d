// The record of which key ring a database belongs with.
#pragma once

#include "auditor/journal.h"
#include "core/keyring.h"

namespace glovebox::auditor {

enum class RingState { kUnrecorded, kSame, kRotatedSince, kDifferent };

bool has_recorded_ring(store::Transaction& transaction);
RingState compare_ring(store::Transaction& transaction, const KeyRing& keys);

// Records the ring if it is the first, or if it holds every recorded key and more. Throws Failure if it lacks one.
void adopt_ring(Journal& journal, const KeyRing& keys);

}  // namespace glovebox::auditor
