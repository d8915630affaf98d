#include "auditor/journal.h"

#include "auditor/projection.h"
#include "core/clock.h"
#include "core/encoding.h"

namespace glovebox::auditor {
namespace {

using store::Value;

struct Tables {
  store::Table records{"audit.records", {{"seq", "bigint"}, {"hash", "bytea"}, {"body", "bytea"}}};
  store::Table payloads{"audit.payloads",
                        {{"seq", "bigint"}, {"name", "text"}, {"salt", "bytea"}, {"content", "bytea"}}};
  store::Table outbox{"glovebox.outbox", {{"seq", "bigint"}, {"topic", "text"}, {"item", "integer"}}};
};

const Tables& tables() {
  static const Tables all;
  return all;
}

store::Cell view(std::string_view bytes) { return bytes; }

struct Position {
  std::int64_t seq;
  std::string hash;
};

bool is_in_chain(store::Transaction& transaction, const Position& position) {
  const std::vector<Value> parameters = {position.seq, Value::bytes(position.hash)};
  return !transaction.query("SELECT FROM audit.records WHERE seq = $1 AND hash = $2", parameters).empty();
}

}  // namespace

PreparedDraft::PreparedDraft(Draft draft) : draft_(std::move(draft)) {
  Record unplaced{.body = fmt::format(R"({{"time_us":0,"kind":"{}",{})", name_of(draft_.kind), draft_.tail),
                  .payloads = std::move(draft_.payloads)};
  const JsonDocument body(unplaced.body);
  if (const RecordView reading(unplaced, body); reading.alerts.empty()) {
    for (const Projection& projection : projections())
      projection.add_rows(reading, rows_.emplace_back(projection.table));
  }
  draft_.payloads = std::move(unplaced.payloads);
}

Appender::Appender(store::Transaction& transaction) : transaction_(transaction) {
  const store::Rows head = transaction_.script("SELECT next_seq, hash FROM audit.head FOR UPDATE");
  if (head.size() != 1) throw Failure("audit.head does not hold its one row; run `glovebox audit verify`");
  first_seq_ = next_seq_ = head[0].integer(0);
  last_hash_ = head[0].bytes(1);
}

Record Appender::chain(Draft draft, std::int64_t time_us) {
  const Kind kind = draft.kind;
  Record record = place(std::move(draft), next_seq_++, last_hash_, time_us);
  last_hash_ = record.hash;
  inserts_.add(tables().records, {record.seq, view(record.hash), view(record.body)});
  for (const auto& [name, payload] : record.payloads) {
    inserts_.add(tables().payloads, {record.seq, view(name), view(payload.salt), view(payload.content)});
  }
  if (kind == Kind::kRejected) publish(record.seq, Topic::kDeadLetters, 0);
  return record;
}

Record Appender::append(const PreparedDraft& prepared) {
  if (prepared.rows_.empty()) return append(prepared.draft_);
  const std::int64_t time_us = now_us();
  Record record = chain(prepared.draft_, time_us);
  for (const store::BinaryRows& rows : prepared.rows_)
    inserts_.into(rows.table()).add_like(rows, {record.seq, time_us});
  return record;
}

Record Appender::append(Draft draft) {
  Record record = chain(std::move(draft), now_us());
  const JsonDocument body(record.body);
  const RecordView reading(record, body);
  for (const Projection& projection : projections()) projection.add_rows(reading, inserts_.into(projection.table));
  for (const std::size_t finding : reading.alerts) publish(record.seq, Topic::kAlerts, finding);
  return record;
}

void Appender::publish_result(std::int64_t seq) { publish(seq, Topic::kResults, 0); }

void Appender::publish(std::int64_t seq, Topic topic, std::size_t item) {
  inserts_.add(tables().outbox, {seq, name_of(topic), static_cast<std::int64_t>(item)});
}

void Appender::send() {
  if (next_seq_ == first_seq_) {
    inserts_.send(transaction_);
  } else {
    inserts_.send(transaction_, fmt::format("UPDATE audit.head SET next_seq = {}, hash = decode('{}', 'hex')",
                                            next_seq_, to_hex(last_hash_)));
  }
}

void Journal::write(const std::function<void(Appender&)>& work) {
  std::optional<Position> in_doubt;
  store::patiently(patience_, [&] {
    database_.transact(store::Mode::kDurable, [&](store::Transaction& transaction) {
      // Getting the head means that the doubtful transaction has ended, one way or the other.
      Appender appender(transaction);
      if (in_doubt && is_in_chain(transaction, *in_doubt)) return;
      in_doubt.reset();
      work(appender);
      appender.send();
      if (appender.next_seq_ > appender.first_seq_) in_doubt = {appender.next_seq_ - 1, appender.last_hash_};
    });
  });
}

}  // namespace glovebox::auditor
