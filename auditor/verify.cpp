#include "auditor/verify.h"

#include <deque>

#include "auditor/projection.h"
#include "core/encoding.h"
#include "store/cursor.h"

namespace glovebox::auditor {
namespace {

using Found = std::optional<Damage>;

constexpr store::Format kBinary = store::Format::kBinary;

// Walks the records, their payloads and each table behind the views side by side, all in the order of `seq`.
class Walk {
 public:
  explicit Walk(store::Transaction& transaction)
      : head_(transaction.script("SELECT next_seq, hash FROM audit.head")),
        records_(transaction, "records", "SELECT seq, hash, body FROM audit.records ORDER BY seq", kBinary),
        payloads_(transaction, "payloads", "SELECT seq, name, salt, content FROM audit.payloads ORDER BY seq, name",
                  kBinary) {
    for (const auto& [table, order, add_rows] : projections()) {
      tables_.emplace_back(transaction, fmt::format("table{}", tables_.size()),
                           fmt::format("SELECT {} FROM {} ORDER BY {}", table.column_list(), table.name, order),
                           kBinary);
      expected_.emplace_back(table);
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
      const JsonDocument document(record.body);
      const JsonView body = document.root();
      body.require_distinct_names();
      if (auto damage = check_link(body)) return damage;
      if (auto damage = take_payloads(body.at("payloads"), record)) return damage;
      return check_tables(RecordView(record, document));
    } catch (const Malformed&) {
      return here(Harm::kUnreadable, "it is not in the record format");
    } catch (const store::Misfit&) {
      return here(Harm::kUnreadable, "one of its facts is of the wrong type");
    }
  }

  [[nodiscard]] Found check_link(JsonView body) const {
    if (body.at("version").integer() != kFormatVersion) return here(Harm::kUnreadable, "its format version is unknown");
    if (body.at("seq").integer() != seq_) {
      return here(Harm::kMisplaced, fmt::format("it was written as record {}", body.at("seq").integer()));
    }
    if (body.at("prev").text() == to_hex(previous_)) return std::nullopt;
    if (seq_ == 0) return here(Harm::kUnlinked, "it does not start a chain");
    return Damage{seq_ - 1, Harm::kUnlinked,
                  fmt::format("record {} was chained to another hash, so one of the two was rewritten", seq_)};
  }

  Found take_payloads(JsonView digests, Record& record) {
    for (const store::Row* row = nullptr; (row = payloads_.peek()) && row->integer(0) <= seq_; payloads_.advance()) {
      const std::string name(row->text(1));
      if (row->integer(0) < seq_ || digests[name].is_null()) {
        return Damage{row->integer(0), Harm::kPayload, "it has a payload that it does not list"};
      }
      const Payload& payload = record.payloads[name] = {row->bytes(2), row->bytes(3)};
      // With a salt of any length, bytes could be moved between it and the content.
      if (payload.salt.size() != kSaltBytes || digests[name].text() != digest_of(payload)) {
        return here(Harm::kPayload, "one of its payloads does not match its digest");
      }
    }
    if (record.payloads.size() != digests.members().size()) return here(Harm::kPayload, "one of its payloads is gone");
    return std::nullopt;
  }

  Found check_tables(const RecordView& reading) {
    for (std::size_t i = 0; i < tables_.size(); ++i) {
      const store::Table& table = projections()[i].table;
      store::BinaryRows& expected = expected_[i];
      expected.clear();
      projections()[i].add_rows(reading, expected);
      for (std::size_t item = 0; item < expected.size(); ++item) {
        const store::Row* row = tables_[i].peek();
        if (row == nullptr || row->integer(0) > seq_) {
          return here(Harm::kColumn, fmt::format("its row in {} is gone", table.name));
        }
        if (const store::Column* column = expected.difference(item, *row)) {
          return here(Harm::kColumn, fmt::format("{}.{} differs from the record", table.name, column->name));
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
  std::vector<store::BinaryRows> expected_;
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
