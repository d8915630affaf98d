#include "auditor/ring.h"

#include <algorithm>

#include "auditor/reading.h"

namespace glovebox::auditor {
namespace {

Json describe(const KeyRing& keys) {
  Json list = Json::array();
  for (const KeyInfo& key : keys.keys()) {
    list.push_back({{"id", key.id}, {"purpose", name_of(key.purpose)}, {"retired", key.retired}});
  }
  return list;
}

store::Rows latest_ring(store::Transaction& transaction) {
  return transaction.query(
      "SELECT body FROM audit.records WHERE seq = (SELECT max(seq) FROM audit.event_rows WHERE kind = $1)",
      {name_of(Kind::kKeyRing)});
}

}  // namespace

bool has_recorded_ring(store::Transaction& transaction) { return !latest_ring(transaction).empty(); }

RingState compare_ring(store::Transaction& transaction, const KeyRing& keys) {
  const store::Rows latest = latest_ring(transaction);
  if (latest.empty()) return RingState::kUnrecorded;
  const Json body = Json::parse(latest[0].bytes(0), nullptr, false);
  const Json& recorded = at(at(body, "facts"), "keys");
  const Json ours = describe(keys);
  if (recorded == ours) return RingState::kSame;
  const auto is_ours = [&](const Json& key) {
    return std::any_of(ours.begin(), ours.end(), [&](const Json& each) { return each.at("id") == at(key, "id"); });
  };
  const bool grown = ours.size() > recorded.size() && std::all_of(recorded.begin(), recorded.end(), is_ours);
  return grown && !recorded.empty() ? RingState::kRotatedSince : RingState::kDifferent;
}

void adopt_ring(Journal& journal, const KeyRing& keys) {
  journal.write([&](Appender& appender) {
    const RingState state = compare_ring(appender.transaction(), keys);
    if (state == RingState::kDifferent) {
      throw Failure("this key ring differs from the one that the database recorded; use the ring of the other workers");
    }
    if (state != RingState::kSame)
      appender.append(make_draft(Kind::kKeyRing, Json{{"keys", describe(keys)}}.dump(), {}, &keys));
  });
}

}  // namespace glovebox::auditor
