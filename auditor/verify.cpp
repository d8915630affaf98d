#include "auditor/verify.h"

#include <deque>

#include "auditor/projection.h"
#include "core/encoding.h"
#include "store/cursor.h"

namespace glovebox::auditor {
namespace {

using Found = std::optional<Damage>;

bool same_cell(const store::Value& expected, const store::Row& row, int column, std::string_view type) {
  if (!expected.text() || row.is_null(column)) return !expected.text() && row.is_null(column);
  if (type != "jsonb") return *expected.text() == row.text(column);
  // jsonb has its own key order and spacing.
  return nlohmann::json::parse(*expected.text()) == nlohmann::json::parse(row.text(column), nullptr, false);
}

// Walks the records, their payloads and each table behind the views side by side, all in the order of `seq`.
class Walk {
 public:
  explicit Walk(store::Transaction& transaction)
      : head_(transaction.script("SELECT next_seq, hash FROM audit.head")),
        records_(transaction, "records", "SELECT seq, hash, body FROM audit.records ORDER BY seq"),
        payloads_(transaction, "payloads", "SELECT seq, name, salt, content FROM audit.payloads ORDER BY seq, name") {
    for (const auto& [table, order, rows] : projections()) {
      tables_.emplace_back(transaction, fmt::format("table{}", tables_.size()),
                           fmt::format("SELECT {} FROM {} ORDER BY {}", table.column_list(), table.name, order));
    }
  }

  Verification run() {
    Found damage;
    while (const store::Row* row = records_.peek()) {
      Record record{row->integer(0), row->bytes(1), row->bytes(2), {}};
      damage = check_record(record);
      if (damage) break;
      previous_ = std::move(record.hash);
      ++seq_;
      records_.advance();
    }
    if (!damage) damage = check_end();
    return {damage ? std::clamp(damage->seq, std::int64_t{0}, seq_) : seq_, previous_, damage};
  }

 private:
  [[nodiscard]] Damage here(Harm harm, std::string detail) const { return {seq_, harm, std::move(detail)}; }

  Found check_record(Record& record) {
    if (record.seq > seq_) return here(Harm::kMissing, fmt::format("it is gone; the next record is {}", record.seq));
    if (record.seq < seq_) return Damage{record.seq, Harm::kMisplaced, "it has no place in the chain"};
    if (hash_of(record.body) != record.hash) return here(Harm::kEdited, "its body does not match its hash");
    try {
      const Json body = Json::parse(record.body);
      if (auto damage = check_link(body)) return damage;
      if (auto damage = take_payloads(body.at("payloads"), record)) return damage;
      return check_tables(Reading(record));
    } catch (const Json::exception&) {
      return here(Harm::kUnreadable, "it is not in the record format");
    }
  }

  [[nodiscard]] Found check_link(const Json& body) const {
    if (body.at("version") != kFormatVersion) return here(Harm::kUnreadable, "its format version is unknown");
    if (body.at("seq") != seq_) {
      return here(Harm::kMisplaced, fmt::format("it was written as record {}", body.at("seq").get<std::int64_t>()));
    }
    if (body.at("prev") == to_hex(previous_)) return std::nullopt;
    if (seq_ == 0) return here(Harm::kUnlinked, "it does not start a chain");
    return Damage{seq_ - 1, Harm::kUnlinked,
                  fmt::format("record {} was chained to another hash, so one of the two was rewritten", seq_)};
  }

  Found take_payloads(const Json& digests, Record& record) {
    for (const store::Row* row = nullptr; (row = payloads_.peek()) && row->integer(0) <= seq_; payloads_.advance()) {
      const std::string name(row->text(1));
      if (row->integer(0) < seq_ || !digests.contains(name)) {
        return Damage{row->integer(0), Harm::kPayload, "it has a payload that it does not list"};
      }
      const Payload& payload = record.payloads[name] = {row->bytes(2), row->bytes(3)};
      // With a salt of any length, bytes could be moved between it and the content.
      if (payload.salt.size() != kSaltBytes || digests.at(name) != digest_of(payload)) {
        return here(Harm::kPayload, "one of its payloads does not match its digest");
      }
    }
    if (record.payloads.size() != digests.size()) return here(Harm::kPayload, "one of its payloads is gone");
    return std::nullopt;
  }

  Found check_tables(const Reading& reading) {
    for (std::size_t i = 0; i < tables_.size(); ++i) {
      const store::Table& table = projections()[i].table;
      for (const auto& expected : projections()[i].rows(reading)) {
        const store::Row* row = tables_[i].peek();
        if (row == nullptr || row->integer(0) > seq_) {
          return here(Harm::kColumn, fmt::format("its row in {} is gone", table.name));
        }
        for (std::size_t c = 0; c < expected.size(); ++c) {
          if (same_cell(expected[c], *row, static_cast<int>(c), table.columns[c].type)) continue;
          return here(Harm::kColumn, fmt::format("{}.{} differs from the record", table.name, table.columns[c].name));
        }
        tables_[i].advance();
      }
      if (const store::Row* row = tables_[i].peek(); row != nullptr && row->integer(0) <= seq_)
        return stray(*row, table);
    }
    return std::nullopt;
  }

  static Damage stray(const store::Row& row, const store::Table& table) {
    return {row.integer(0), Harm::kColumn, fmt::format("{} has a row that no record gives", table.name)};
  }

  Found check_end() {
    if (head_.size() != 1) return here(Harm::kMissing, "audit.head does not hold its one row");
    const std::int64_t written = head_[0].integer(0);
    if (written > seq_) return here(Harm::kMissing, fmt::format("it is gone; {} records were written", written));
    if (written < seq_) return Damage{written, Harm::kMisplaced, "it stands past the head of the chain"};
    if (head_[0].bytes(1) != previous_) {
      return Damage{std::max(seq_ - 1, std::int64_t{0}), Harm::kUnlinked, "the head of the chain has another hash"};
    }
    if (const store::Row* row = payloads_.peek()) {
      return Damage{row->integer(0), Harm::kMissing, "it is gone, and its payloads remain"};
    }
    for (std::size_t i = 0; i < tables_.size(); ++i) {
      if (const store::Row* row = tables_[i].peek()) return stray(*row, projections()[i].table);
    }
    return std::nullopt;
  }

  store::Rows head_;
  store::Cursor records_;
  store::Cursor payloads_;
  std::deque<store::Cursor> tables_;
  std::int64_t seq_ = 0;
  std::string previous_ = std::string(kHashBytes, '\0');
};

}  // namespace

Verification verify(store::Database& database) {
  Verification verification;
  database.transact(store::Mode::kSnapshot,
                    [&](store::Transaction& transaction) { verification = Walk(transaction).run(); });
  return verification;
}

}  // namespace glovebox::auditor
