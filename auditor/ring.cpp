#include "auditor/ring.h"

#include "auditor/drafts.h"

namespace glovebox::auditor {

RingState compare_ring(store::Transaction& transaction, std::span<const KeyInfo> keys) {
  const store::Rows latest = transaction.query(
      "SELECT body FROM audit.records WHERE seq = (SELECT max(seq) FROM audit.event_rows WHERE kind = $1)",
      {name_of(Kind::kKeyRing)});
  if (latest.empty()) return RingState::kUnrecorded;
  return latest[0].bytes(0).ends_with(draft_key_ring(keys).tail) ? RingState::kSame : RingState::kDifferent;
}

bool adopt_ring(Journal& journal, std::span<const KeyInfo> keys) {
  RingState state = RingState::kUnrecorded;
  journal.write([&](Appender& appender) {
    state = compare_ring(appender.transaction(), keys);
    if (state == RingState::kUnrecorded) appender.append(draft_key_ring(keys));
  });
  return state != RingState::kDifferent;
}

}  // namespace glovebox::auditor
