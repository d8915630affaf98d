#include "auditor/proof/bundle.h"

#include <fmt/format.h>
#include <simdjson.h>

#include "auditor/journal.h"
#include "auditor/proof/bundle_selection.h"
#include "auditor/proof/stored_tree.h"
#include "auditor/reading.h"
#include "core/encoding.h"
#include "store/cursor.h"

namespace glovebox::auditor {
namespace {

using Seqs = std::span<const std::int64_t>;

class Unverifiable : public Failure {
 public:
  explicit Unverifiable(std::string_view cause)
      : Failure(fmt::format("the bundle would not verify: {}. Run `glovebox audit verify`", cause)) {}
};

store::Rows load(store::Transaction& transaction, std::string_view column, Seqs seqs) {
  store::Rows rows = transaction.query(
      fmt::format("SELECT seq, {} FROM audit.records WHERE seq = ANY ($1::bigint[]) ORDER BY seq", column),
      {store::Array(seqs)});
  for (std::size_t i = 0; i < seqs.size(); ++i) {
    if (i == rows.size() || rows[i].integer(0) != seqs[i])
      throw Unverifiable(fmt::format("record {} is gone", seqs[i]));
  }
  return rows;
}

class Writer {
 public:
  // `proofs` must see `checkpoint` stored.
  Writer(store::Transaction& proofs, const BundleTarget& target, const Checkpoint& checkpoint, BundleType type,
         bool payloads)
      : target_(target), tree_(proofs), check_(target.keys), size_(checkpoint.size), type_(type), payloads_(payloads) {
    emit(
        {{"bundle", kBundleVersion}, {"type", name_of(type)}, {"payloads", payloads}, {"checkpoint", checkpoint.note}});
  }

  void add_stored(store::Transaction& source, Seqs seqs) {
    const store::Rows bodies = load(source, "body", seqs);
    store::Cursor payloads(source, "payloads",
                           fmt::format("SELECT seq, name, salt, content FROM audit.payloads "
                                       "WHERE seq = ANY ('{{{}}}'::bigint[]) ORDER BY seq, name",
                                       fmt::join(with_payloads(source, seqs), ",")),
                           store::Format::kBinary);
    for (const store::Row& record : bodies) {
      add_record(record.integer(0), record.bytes(1));
      for (const store::Row* row = payloads.peek(); row != nullptr && row->integer(0) == record.integer(0);
           payloads.advance(), row = payloads.peek()) {
        add_payload(row->text(1), {row->bytes(2), row->bytes(3)});
      }
    }
    source.script("CLOSE payloads");
  }

  void add(const Record& record) {
    add_record(record.seq, record.body);
    for (const auto& [name, payload] : record.payloads) add_payload(name, payload);
  }

  BundleSummary finish() {
    auto summary = check_.finish();
    if (!summary) throw Unverifiable(summary.error().message);
    return std::move(*summary);
  }

 private:
  std::vector<std::int64_t> with_payloads(store::Transaction& source, Seqs seqs) const {
    if (payloads_) return {seqs.begin(), seqs.end()};
    std::vector<std::int64_t> chosen;
    for (const store::Row& row :
         source.query("SELECT seq, kind FROM audit.event_rows WHERE seq = ANY ($1::bigint[])", {store::Array(seqs)})) {
      if (carries_payloads(type_, payloads_, row.text(1))) chosen.push_back(row.integer(0));
    }
    return chosen;
  }

  void add_record(std::int64_t seq, const std::string& body) {
    Json proof = Json::array();
    for (const std::string& node : tree_.prove(seq, size_)) proof.push_back(to_base64(node));
    emit({{"seq", seq}, {"body", body}, {"proof", std::move(proof)}});
  }

  void add_payload(std::string_view name, const Payload& payload) {
    const bool is_text = payload.content.find('\0') == std::string::npos && simdjson::validate_utf8(payload.content);
    emit({{"payload", name},
          {"salt", to_base64(payload.salt)},
          {is_text ? "text" : "base64", is_text ? payload.content : to_base64(payload.content)}});
  }

  // ASCII alone, so that a job's text cannot command a terminal, or be changed by an editor's choice of encoding.
  void emit(const Json& line) {
    std::string text = line.dump(-1, ' ', true, Json::error_handler_t::replace);
    if (const auto taken = check_.take(text); !taken) throw Unverifiable(taken.error().message);
    target_.write(text += '\n');
  }

  const BundleTarget& target_;
  StoredTree tree_;
  BundleCheck check_;
  std::int64_t size_;
  BundleType type_;
  bool payloads_;
};

std::string selector_of(const ExportOrder& order) {
  return order.tagger != nullptr ? to_tagged_json(order.filter, *order.tagger) : to_counted_json(order.filter);
}

Record record_export(store::Database& database, store::Transaction& snapshot, const ExportOrder& order,
                     const SeqSet& records) {
  Manifest manifest;
  records.for_each_batch([&](Seqs seqs) {
    for (const store::Row& row : load(snapshot, "hash", seqs)) manifest.add(row.bytes(1));
  });
  const Json facts = {{"matched", count_matching(snapshot, order.filter)},
                      {"records", manifest.records},
                      {"digest", to_hex(manifest.digest)},
                      {"payloads", order.payloads}};
  const Draft draft =
      draft_act(snapshot, Kind::kExport, facts.dump(), order.asker, {{"selector", selector_of(order)}}, nullptr);
  Record record;
  Journal(database, {}).write([&](Appender& appender) { record = appender.append(draft); });
  return record;
}

Expected<BundleSummary> from_snapshot(store::Database& database,
                                      const std::function<BundleSummary(store::Transaction&)>& work) {
  BundleSummary summary;
  try {
    database.transact(store::Mode::kSnapshot, [&](store::Transaction& transaction) { summary = work(transaction); });
  } catch (const Unverifiable& error) {
    return fail("{}", error.what());
  }
  return summary;
}

}  // namespace

Expected<BundleSummary> write_export(store::Database& database, const ExportOrder& order, const BundleTarget& target) {
  return from_snapshot(database, [&](store::Transaction& snapshot) {
    SeqSet records = select_matching(snapshot, order.filter);
    add_context(snapshot, records);
    const Record own = record_export(database, snapshot, order, records);
    const Checkpoint checkpoint = target.checkpoint(own.seq + 1);

    // The first snapshot is older than the checkpoint, so the proofs come from a second.
    BundleSummary summary;
    database.transact(store::Mode::kSnapshot, [&](store::Transaction& proofs) {
      Writer writer(proofs, target, checkpoint, BundleType::kExport, order.payloads);
      records.for_each_batch([&](Seqs seqs) { writer.add_stored(snapshot, seqs); });
      writer.add(own);
      summary = writer.finish();
    });
    return summary;
  });
}

Expected<BundleSummary> write_proof(store::Database& database, const std::string& agent_id, const std::string& id,
                                    const BundleTarget& target) {
  const store::Rows agents = database.query(
      store::Mode::kSnapshot,
      "SELECT agent_id FROM audit.executions WHERE request_id = $1 AND ($2 = '' OR agent_id = $2) LIMIT 2",
      {id, agent_id});
  if (agents.empty()) return fail("there is no such execution");
  if (agents.size() > 1) throw Failure("more than one agent has used this id; choose one with --agent");

  SeqSet records;
  database.transact(store::Mode::kSnapshot, [&](store::Transaction& transaction) {
    records = select_matching(transaction, {.agents = {std::string(agents[0].text(0))}, .ids = {id}});
  });
  std::int64_t size = 0;
  records.for_each_batch([&](Seqs seqs) { size = seqs.back() + 1; });
  const Checkpoint checkpoint = target.checkpoint(size);
  return from_snapshot(database, [&](store::Transaction& snapshot) {
    Writer writer(snapshot, target, checkpoint, BundleType::kProof, false);
    records.for_each_batch([&](Seqs seqs) { writer.add_stored(snapshot, seqs); });
    return writer.finish();
  });
}

}  // namespace glovebox::auditor
