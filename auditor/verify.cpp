#include "auditor/verify.h"

#include <deque>

#include "auditor/projection.h"
#include "auditor/proof/examiner.h"
#include "core/encoding.h"
#include "store/cursor.h"

namespace glovebox::auditor {
namespace {

using Found = std::optional<Damage>;

constexpr store::Format kBinary = store::Format::kBinary;

// With no lower bound at the start, so that a row with a negative number is seen.
std::string rows_from(std::int64_t first, std::string_view columns, std::string_view table, std::string_view order) {
  return fmt::format("SELECT {} FROM {} {} ORDER BY {}", columns, table,
                     first > 0 ? fmt::format("WHERE seq >= {}", first) : "", order);
}

// Walks the records, their payloads and each table behind the views side by side, all in the order of `seq`.
class Walk {
 public:
  Walk(store::Transaction& transaction, const VerifyOptions& options)
      : stop_(options.stop),
        seq_(options.resume_from ? options.resume_from->size : 0),
        head_(transaction.script("SELECT next_seq, hash FROM audit.head")),
        records_(transaction, "records", rows_from(seq_, "seq, hash, body", "audit.records", "seq"), kBinary),
        payloads_(transaction, "payloads", rows_from(seq_, "seq, name, salt, content", "audit.payloads", "seq, name"),
                  kBinary),
        examiner_(transaction, options, seq_) {
    for (const auto& [table, order, add_rows] : projections()) {
      tables_.emplace_back(transaction, fmt::format("table{}", tables_.size()),
                           rows_from(seq_, table.column_list(), table.name, order), kBinary);
      expected_.emplace_back(table);
    }
  }

  Verification run() {
    Found damage = examiner_.resume(previous_);
    while (const store::Row* row = damage ? nullptr : records_.peek()) {
      if (stop_.stop_requested()) throw Failure("the verification was stopped");
      Record record{row->integer(0), row->bytes(1), row->bytes(2), {}};
      damage = check_record(record);
      if (damage) break;
      previous_ = std::move(record.hash);
      ++seq_;
      records_.advance();
    }
    if (!damage) damage = check_end();
    if (!damage) damage = examiner_.check_end();
    Verification found{damage ? std::clamp(damage->seq, std::int64_t{0}, seq_) : seq_, previous_, damage,
                       examiner_.anchored()};
    for (const Restore& restore : examiner_.restores().all()) found.restores.push_back(restore.seq);
    return found;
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
      bool erased = false;
      if (auto damage = examiner_.check_erasure(erased)) return damage;
      if (auto damage = take_payloads(body.at("payloads"), erased, record)) return damage;
      const RecordView view(record, document);
      if (auto damage = examiner_.check(record, view.kind, view.facts)) return damage;
      return check_tables(view);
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

  Found take_payloads(JsonView digests, bool erased, Record& record) {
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
    if (erased && !record.payloads.empty()) return here(Harm::kErasure, "it was erased, and still has a payload");
    if (!erased && record.payloads.size() != digests.members().size()) {
      return here(Harm::kPayload, "one of its payloads is gone, and no erasure lists it");
    }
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

  std::stop_token stop_;
  std::int64_t seq_;
  store::Rows head_;
  store::Cursor records_;
  store::Cursor payloads_;
  Examiner examiner_;
  std::deque<store::Cursor> tables_;
  std::vector<store::BinaryRows> expected_;
  std::string previous_ = std::string(kHashBytes, '\0');
};

}  // namespace

Verification verify(store::Database& database, const VerifyOptions& options) {
  Verification verification;
  database.transact(store::Mode::kSnapshot,
                    [&](store::Transaction& transaction) { verification = Walk(transaction, options).run(); });
  return verification;
}

}  // namespace glovebox::auditor
