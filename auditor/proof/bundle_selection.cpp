#include "auditor/proof/bundle_selection.h"

#include "auditor/json_view.h"

namespace glovebox::auditor {
namespace {

constexpr std::size_t kBatchRecords = 256;
constexpr std::size_t kFetchedRows = 8192;

// A body that cannot be read names none. It is refused when its turn comes to be written.
std::optional<std::int64_t> configuration_of(std::string_view body) {
  try {
    const JsonDocument document(body);
    const JsonView seq = document.root()["facts"]["request"]["configuration"];
    return seq.is_null() ? std::nullopt : std::optional(seq.integer());
  } catch (const Malformed&) {
    return std::nullopt;
  }
}

}  // namespace

bool SeqSet::add(std::int64_t seq) {
  if (seq < 0) throw Failure("the log holds a negative record number; run `glovebox audit verify`");
  const auto place = static_cast<std::size_t>(seq);
  auto bit = pages_[static_cast<std::int64_t>(place - place % kPageBits)][place % kPageBits];
  const bool is_new = !bit;
  bit = true;
  return is_new;
}

void SeqSet::for_each_batch(const std::function<void(std::span<const std::int64_t>)>& take) const {
  std::vector<std::int64_t> batch;
  for (const auto& [first, bits] : pages_) {
    for (std::size_t i = 0; i < kPageBits; ++i) {
      if (bits[i]) batch.push_back(first + static_cast<std::int64_t>(i));
      if (batch.size() == kBatchRecords) take(std::exchange(batch, {}));
    }
  }
  if (!batch.empty()) take(batch);
}

SeqSet select_matching(store::Transaction& transaction, const Filter& filter) {
  Parameters parameters;
  const std::string records = select_records(filter, parameters);
  const std::string executions = match_executions(filter, parameters);
  // The whole result is read, so plan for that and not for the first rows.
  transaction.script("SET LOCAL cursor_tuple_fraction = 1");
  transaction.query(fmt::format(R"(
      DECLARE matching NO SCROLL CURSOR FOR ({})
      UNION ALL SELECT other.seq FROM audit.event_rows other WHERE (other.agent_id, other.request_id) IN (
        SELECT e.agent_id, e.request_id FROM audit.executions e WHERE {}))",
                                records, executions),
                    parameters);
  SeqSet selected;
  for (bool more = true; more;) {
    const store::Rows rows = transaction.script(fmt::format("FETCH {} FROM matching", kFetchedRows));
    for (const store::Row& row : rows) selected.add(row.integer(0));
    more = rows.size() == kFetchedRows;
  }
  transaction.script("CLOSE matching");
  return selected;
}

std::int64_t count_matching(store::Transaction& transaction, const Filter& filter) {
  Parameters parameters;
  const std::string executions = match_executions(filter, parameters);
  const std::string rejections = match_rejections(filter, parameters);
  const std::string sql = fmt::format(
      "SELECT (SELECT count(*) FROM audit.executions e WHERE {}) + (SELECT count(*) FROM audit.rejections r WHERE {})",
      executions, rejections);
  return transaction.query(sql, parameters)[0].integer(0);
}

// What is added may itself have been erased, so this goes on until nothing is new.
void add_context(store::Transaction& transaction, SeqSet& records) {
  for (SeqSet unread = records; !unread.empty();) {
    SeqSet found;
    unread.for_each_batch([&](std::span<const std::int64_t> seqs) {
      for (const store::Row& row : transaction.query(
               "SELECT body, (SELECT erasure_seq FROM audit.erased x WHERE x.seq = r.seq) FROM audit.records r "
               "WHERE seq = ANY ($1::bigint[])",
               {store::Array(seqs)})) {
        if (const auto seq = configuration_of(row.bytes(0)); seq && records.add(*seq)) found.add(*seq);
        if (!row.is_null(1) && records.add(row.integer(1))) found.add(row.integer(1));
      }
    });
    unread = std::move(found);
  }
}

}  // namespace glovebox::auditor
