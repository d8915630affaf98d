#include "gateway/jobs.h"

#include <algorithm>

#include "auditor/auditor.h"
#include "auditor/messages.h"
#include "core/wakeup.h"
#include "ingest/inbox.h"

namespace glovebox::gateway {
namespace {

using namespace std::chrono_literals;
using Kind = JobState::Kind;

// A request stays in Kafka for a day, and may be held for as long again.
constexpr const char* kNote = R"(
    WITH old AS (DELETE FROM glovebox.submissions WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM glovebox.submissions WHERE sent_at < now() - interval '2 days' AND (agent_id, request_id) <> ($1, $2)
      ORDER BY sent_at LIMIT 4 FOR UPDATE SKIP LOCKED)))
    INSERT INTO glovebox.submissions VALUES ($1, $2, $3, $4, $5) ON CONFLICT (agent_id, request_id) DO UPDATE
    SET (key_id, "partition", "offset", sent_at) = (excluded.key_id, excluded.partition, excluded.offset, now()))";

Scrubbed result_in(store::Transaction& transaction, std::int64_t seq) {
  return auditor::render_result(auditor::load_records(transaction, {&seq, 1}).at(seq)).value;
}

// Others can have messages refused under the same ids, so ours is known by its place.
JobState state_in_kafka(store::Transaction& transaction, const RequestKey& key) {
  const store::Rows sent = transaction.query(R"(
      SELECT "partition" || ':' || "offset", r.seq FROM glovebox.submissions s LEFT JOIN LATERAL (
        SELECT seq FROM audit.rejections WHERE agent_id = s.agent_id AND request_id = s.request_id
        ORDER BY seq DESC LIMIT 16) r ON true
      WHERE agent_id = $1 AND request_id = $2)",
                                             {key.agent_id, key.id});
  for (const store::Row& row : sent) {
    if (row.is_null(1)) continue;
    const std::int64_t seq = row.integer(1);
    Outgoing refusal = auditor::render_result(auditor::load_records(transaction, {&seq, 1}).at(seq));
    const std::pair<std::string, std::string> ours("answers", row.text(0));
    if (std::ranges::count(refusal.headers, ours) > 0) return {Kind::kRefused, std::move(refusal.value)};
  }
  return {sent.empty() ? Kind::kUnknown : Kind::kPending};
}

}  // namespace

Jobs::Jobs(const Services& services, std::stop_token stop)
    : services_(services),
      stop_(std::move(stop)),
      producer_(services.kafka),
      group_([this](std::span<Parcel* const> parcels) { send_all(parcels); }) {
  producer_.require_topic(Topic::kRequests);
}

void Jobs::send_all(std::span<Parcel* const> parcels) {
  std::vector<ingest::RawRequest> requests;
  for (const Parcel* parcel : parcels) requests.push_back(parcel->request);
  const ingest::Deliveries deliveries = producer_.submit(requests);
  services_.database.transact(store::Mode::kRelaxed, [&](store::Transaction& transaction) {
    for (std::size_t i = 0; i < parcels.size(); ++i) {
      auto& [key, api_key_id, request, delivery] = *parcels[i];
      delivery = deliveries[i];
      if (!delivery || api_key_id.empty()) continue;
      transaction.query(kNote, {key.agent_id, key.id, api_key_id, delivery->partition, delivery->offset});
    }
  });
}

void Jobs::send(const RequestKey& key, std::string message, const std::string& api_key_id, std::string traceparent) {
  std::string signature = services_.delegate.sign(message);
  Parcel parcel{key, api_key_id, {key.agent_id, std::move(message), std::move(signature), std::move(traceparent)}};
  group_.submit(parcel);
  if (!parcel.delivery) throw store::Unavailable("Kafka: " + parcel.delivery.error().message);
}

JobState Jobs::look_up(store::Transaction& transaction, const RequestKey& key, std::string_view content) const {
  const auto differs = [&](const std::string& digest) {
    return !content.empty() && !services_.keys.matches(digest, content);
  };
  if (const auto outcomes = auditor::find_outcomes(transaction, {&key, 1}); !outcomes.empty()) {
    const auto& [seq, digest] = outcomes.at(key);
    return differs(digest) ? JobState{Kind::kConflict} : JobState{Kind::kFinal, result_in(transaction, seq)};
  }
  const auto stored = ingest::Inbox::find(transaction, {&key, 1});
  if (stored.empty()) return state_in_kafka(transaction, key);
  if (differs(stored.at(key).request_digest)) return {Kind::kConflict};
  if (!stored.at(key).parked) return {Kind::kPending};
  return {Kind::kHeld, result_in(transaction, auditor::find_held(transaction, {&key, 1}).at(key))};
}

// It asks less often as time goes on, so that the delay stays a small part of the wait.
JobState Jobs::await(const RequestKey& key, std::chrono::seconds longest, bool until_final, std::string_view content) {
  const auto start = std::chrono::steady_clock::now();
  for (Wakeup timer;;) {
    JobState state;
    services_.database.transact(store::Mode::kSnapshot,
                                [&](store::Transaction& transaction) { state = look_up(transaction, key, content); });
    const auto waited = std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
    const bool unsettled = state.kind == Kind::kPending || (until_final && state.kind == Kind::kHeld);
    if (!unsettled || waited >= longest || stop_.stop_requested()) return state;
    timer.wait_for(std::clamp(waited / 6, 8ms, 300ms), stop_);
  }
}

}  // namespace glovebox::gateway
