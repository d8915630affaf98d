#include "auditor/outbox.h"

#include <set>

#include "auditor/messages.h"
#include "auditor/reading.h"

namespace glovebox::auditor {
namespace {

// The transaction stays open while the broker answers, or fails to.
constexpr std::string_view kTakeBatch = R"(
  SET LOCAL idle_in_transaction_session_timeout = '25s';
  SELECT id, seq, topic, item, (SELECT note FROM audit.checkpoints WHERE topic = 'checkpoints' AND size = seq), count
  FROM glovebox.outbox WHERE not_before <= now()
  ORDER BY id LIMIT {} FOR UPDATE SKIP LOCKED)";

constexpr const char* kSettleBatch = R"(
  WITH delivered AS (DELETE FROM glovebox.outbox WHERE id = ANY ($1::bigint[]))
  UPDATE glovebox.outbox SET not_before = clock_timestamp() + interval '2 s' WHERE id = ANY ($2::bigint[]))";

bool is_uncounted(const store::Row& row) { return row.text(2) == name_of(Topic::kAlerts) && row.is_null(5); }

Expected<Outgoing> render(const std::map<std::int64_t, Record>& records, const store::Row& row) {
  try {
    const auto topic = from_name<Topic>(row.text(2));
    if (!row.is_null(4)) return Outgoing{.topic = Topic::kCheckpoints, .value = Reading::restore_note(row.text(4))};
    const Record& record = records.at(row.integer(1));
    if (topic == Topic::kResults) return render_result(record);
    if (topic == Topic::kAlerts) return render_alert(record, static_cast<std::size_t>(row.integer(3)), row.integer(5));
    if (topic == Topic::kDeadLetters) return render_dead_letter(record);
    return fail("the outbox holds a message of a kind that this version does not know");
  } catch (const std::exception&) {
    return fail("record {} is missing or damaged; run `glovebox audit verify`", row.integer(1));
  }
}

}  // namespace

Relayed relay_outbox(store::Database& database, const Publish& publish, const Folding& folding) {
  Relayed relayed;
  // If a crash undoes the deletion, the messages go out again, which consumers must expect anyway.
  database.transact(store::Mode::kQueue, [&](store::Transaction& transaction) {
    const store::Rows rows = transaction.script(fmt::format(kTakeBatch, kOutboxBatch));
    if (rows.empty()) return;
    std::vector<std::int64_t> seqs;
    std::vector<std::int64_t> uncounted;
    std::set<std::int64_t> alerting;
    for (const store::Row& row : rows) {
      is_uncounted(row) ? uncounted.push_back(row.integer(0)) : seqs.push_back(row.integer(1));
      if (row.text(2) == name_of(Topic::kAlerts)) alerting.insert(row.integer(1));
    }
    const auto records = load_records(transaction, seqs);

    store::Array delivered;
    store::Array waiting;
    std::vector<std::int64_t> ids;
    std::vector<Outgoing> messages;
    for (const store::Row& row : rows) {
      // A result lets its alerts go first, so that whoever reads of them in it can find them.
      if (is_uncounted(row) || (row.text(2) == name_of(Topic::kResults) && alerting.contains(row.integer(1)))) {
        ++relayed.deferred;
        continue;
      }
      if (auto message = render(records, row)) {
        ids.push_back(row.integer(0));
        messages.push_back(std::move(*message));
      } else {
        waiting.add(row.integer(0));
        relayed.failure = message.error().message;
      }
    }

    const auto deliveries = publish(messages);
    for (std::size_t i = 0; i < ids.size(); ++i) {
      (deliveries.at(i) ? delivered : waiting).add(ids[i]);
      if (deliveries[i]) {
        ++relayed.delivered;
      } else {
        relayed.failure = deliveries[i].error().message;
      }
    }
    relayed.failed = rows.size() - relayed.deferred - relayed.delivered;
    transaction.query(kSettleBatch, {delivered, waiting});
    // These go with the next batch, once their counts are committed.
    if (!uncounted.empty()) fold_alerts(transaction, uncounted, folding);
  });
  return relayed;
}

}  // namespace glovebox::auditor
