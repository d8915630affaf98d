#include "auditor/erasure_plan.h"

#include <algorithm>

#include "auditor/holds.h"
#include "auditor/reading.h"
#include "auditor/ring.h"
#include "core/text.h"

namespace glovebox::auditor {
namespace {

using Seqs = std::vector<std::int64_t>;
using store::Transaction;
using store::Value;

std::set<std::int64_t> select_seqs(Transaction& transaction, const std::string& sql, const Parameters& parameters) {
  std::set<std::int64_t> seqs;
  for (const store::Row& row : transaction.query(sql, parameters)) seqs.insert(row.integer(0));
  return seqs;
}

// A hold keeps its filter in plain text, so once it is released it goes with the user, label, workspace or text that it
// names.
Seqs released_holds_naming(Transaction& transaction, const PublicKeys& keys, const Filter& filter) {
  const auto shares = [](const auto& these, const auto& those) {
    return std::ranges::find_first_of(these, those) != these.end();
  };
  Seqs seqs;
  for (const Hold& hold : read_holds(transaction, keys)) {
    const std::string spelled = lower_ascii(to_json(hold.filter));
    const auto is_spelled = [&](const std::string& text) {
      return spelled.find(lower_ascii(text)) != std::string::npos;
    };
    if (hold.released &&
        (shares(hold.filter.users, filter.users) || shares(hold.filter.texts, filter.users) ||
         shares(hold.filter.labels, filter.labels) || shares(hold.filter.workspaces, filter.workspaces) ||
         std::ranges::any_of(filter.texts, is_spelled))) {
      seqs.push_back(hold.seq);
    }
  }
  return seqs;
}

// It starts from the payloads, of which few are old, and not from the records, which stay for ever.
constexpr const char* kOlderThan = R"(
    SELECT seq FROM (
      SELECT DISTINCT seq FROM audit.payloads WHERE seq < coalesce(
        (SELECT seq FROM audit.admission_rows WHERE recorded_at >= {0} ORDER BY recorded_at LIMIT 1),
        (SELECT next_seq FROM audit.head))) old
    WHERE coalesce(
      (SELECT recorded_at FROM audit.outcome_rows WHERE seq = old.seq AND status <> 'held'),
      (SELECT recorded_at FROM audit.executions WHERE seq = old.seq AND finished_seq IS NULL),
      (SELECT recorded_at FROM audit.event_rows WHERE seq = old.seq
       AND kind NOT IN ('configuration', 'approval', 'veto'))) < {0})";

std::string select_named(Transaction& transaction, const PublicKeys& keys, const Selector& selector,
                         Parameters& parameters) {
  if (const auto* one = std::get_if<OneRecord>(&selector))
    return "SELECT " + bind_value(parameters, one->seq, "bigint");
  if (const auto* age = std::get_if<OlderThan>(&selector)) {
    return fmt::format(kOlderThan, bind_value(parameters, Value::time(age->time_us), "timestamptz"));
  }
  const auto& filter = std::get<Filter>(selector);
  if (filter.empty()) throw Failure("an erasure needs a filter");
  const std::string records = select_records(filter, parameters);
  const std::string holds =
      bind_value(parameters, store::Array(released_holds_naming(transaction, keys, filter)), "bigint[]");
  return fmt::format("{} UNION ALL SELECT unnest({})", records, holds);
}

// Gives each record with the first of its unit, and the kind of a record that is no part of an execution.
constexpr const char* kUnits = R"(
    WITH named (seq) AS MATERIALIZED ({}),
    keys AS (
      SELECT agent_id, request_id FROM named JOIN audit.admission_rows USING (seq)
      UNION SELECT agent_id, request_id FROM named JOIN audit.outcome_rows USING (seq)
      UNION SELECT agent_id, request_id FROM named JOIN audit.approvals USING (seq)),
    parts AS (
      SELECT agent_id, request_id, seq FROM keys JOIN audit.admission_rows USING (agent_id, request_id)
      UNION SELECT agent_id, request_id, seq FROM keys JOIN audit.outcome_rows USING (agent_id, request_id)
      UNION SELECT agent_id, request_id, seq FROM keys JOIN audit.approvals USING (agent_id, request_id))
    SELECT * FROM (
      SELECT min(seq) OVER (PARTITION BY agent_id, request_id) AS first, seq, NULL AS kind FROM parts
      UNION ALL SELECT seq, seq, kind FROM named JOIN audit.event_rows USING (seq)
        WHERE kind NOT IN ('approval', 'veto')) unit
    WHERE EXISTS (SELECT FROM audit.payloads WHERE seq = unit.seq)
    ORDER BY first, seq)";

// The hold's own record, and one record of each execution and rejection that it covers.
std::set<std::int64_t> held_among(Transaction& transaction, const Hold& hold, const Seqs& seqs) {
  Parameters parameters = {store::Array(seqs), hold.seq};
  const std::string executions = match_executions(hold.filter, parameters);
  const std::string rejections = match_rejections(hold.filter, parameters);
  return select_seqs(transaction,
                     fmt::format(R"(
      SELECT seq FROM audit.executions e WHERE seq = ANY ($1::bigint[]) AND {}
      UNION ALL SELECT seq FROM audit.rejections r WHERE seq = ANY ($1::bigint[]) AND {}
      UNION ALL SELECT $2::bigint)",
                                 executions, rejections),
                     parameters);
}

// Executions of one agent share a file if its content is the same.
bool holds_file(Transaction& transaction, const Hold& hold, std::string_view agent_id, std::string_view ref) {
  Parameters parameters = {agent_id, Value::bytes(ref)};
  const std::string matches = match_executions(hold.filter, parameters);
  return !transaction
              .query(fmt::format(R"(
      SELECT FROM audit.executions e JOIN audit.payloads p ON p.seq IN (e.seq, e.finished_seq)
      WHERE e.agent_id = $1 AND {} AND p.name IN ('request', 'outcome') AND position($2::bytea IN p.content) > 0
      LIMIT 1)",
                                 matches),
                     parameters)
              .empty();
}

void add_files(Transaction& transaction, const Selector& selector, const Seqs& seqs, std::span<const Hold> holds,
               ErasureReceipt& receipt) {
  store::Array refs;
  for (const store::Row& row : transaction.query(R"(
      SELECT content FROM audit.payloads
      WHERE seq = ANY ($1::bigint[]) AND name IN ('request', 'outcome') AND position('"ref":'::bytea IN content) > 0)",
                                                 {store::Array(seqs)})) {
    const Json details = Json::parse(row.bytes(0), nullptr, false);
    for (const Json& file : at(details, "files")) {
      if (at(file, "ref").is_string()) refs.add(store::storable(file.at("ref").get<std::string>()));
    }
  }
  const auto* age = std::get_if<OlderThan>(&selector);
  const Value latest_expiry =
      age == nullptr ? Value() : Value::time(age->time_us + std::chrono::microseconds(age->file_lifetime).count());
  for (const store::Row& row : transaction.query(R"(
      SELECT agent_id, ref FROM glovebox.files
      WHERE ref = ANY ($1::text[]) AND expires_at <= coalesce($2::timestamptz, 'infinity'))",
                                                 {refs, latest_expiry})) {
    const auto keeps_it = [&](const Hold& hold) { return holds_file(transaction, hold, row.text(0), row.text(1)); };
    if (std::ranges::none_of(holds, keeps_it)) receipt.files.emplace(row.text(1));
  }
}

bool holds_workspace(Transaction& transaction, const Hold& hold, const store::Row& workspace) {
  Parameters parameters = {workspace.text(0), workspace.text(1), workspace.integer(2)};
  const std::string sql = fmt::format(
      "SELECT FROM audit.executions e WHERE agent_id = $1 AND workspace = $2 AND finished_seq >= $3 AND {} LIMIT 1",
      match_executions(hold.filter, parameters));
  return !transaction.query(sql, parameters).empty();
}

// Nothing tells which of a workspace's files came of which job, so it goes whole. By age, one that is in use stays.
void add_workspaces(Transaction& transaction, const Selector& selector, const Seqs& seqs, std::span<const Hold> holds,
                    ErasureReceipt& receipt) {
  const auto* age = std::get_if<OlderThan>(&selector);
  for (const store::Row& row :
       transaction.query(R"(
      SELECT DISTINCT w.agent_id, w.name, w.first_seq
      FROM audit.admission_rows a JOIN glovebox.workspaces w ON (w.agent_id, w.name) = (a.agent_id, a.workspace)
      JOIN audit.outcome_rows o ON (o.agent_id, o.request_id) = (a.agent_id, a.request_id)
      WHERE a.seq = ANY ($1::bigint[]) AND a.started AND o.seq >= w.first_seq
        AND w.saved_at < coalesce($2::timestamptz, 'infinity'))",
                         {store::Array(seqs), age == nullptr ? Value() : Value::time(age->time_us)})) {
    const auto keeper =
        std::ranges::find_if(holds, [&](const Hold& hold) { return holds_workspace(transaction, hold, row); });
    if (keeper == holds.end()) {
      receipt.workspaces.emplace(row.text(0), row.text(1));
    } else {
      receipt.holds.insert(keeper->seq);
    }
  }
}

void count(ErasureTally& tally, const Unit& unit) {
  ++(tally.*unit.kind);
  tally.records += std::ssize(unit.seqs);
}

}  // namespace

std::vector<Unit> find_units(Transaction& transaction, const PublicKeys& keys, const Selector& selector) {
  Parameters parameters;
  const std::string named = select_named(transaction, keys, selector, parameters);
  transaction.script("SET LOCAL jit = off");
  std::vector<Unit> units;
  std::int64_t first = -1;
  for (const store::Row& row : transaction.query(fmt::format(kUnits, named), parameters)) {
    if (std::exchange(first, row.integer(0)) != row.integer(0)) {
      const auto event = row.text(2) == name_of(Kind::kRejected) ? &ErasureTally::rejections : &ErasureTally::others;
      units.push_back({row.is_null(2) ? &ErasureTally::executions : event});
    }
    units.back().seqs.push_back(row.integer(1));
  }
  return units;
}

Seqs judge_units(Transaction& transaction, const KeyRing& keys, const Selector& selector, std::span<const Unit> units,
                 ErasureReceipt& receipt) {
  // A hold signed with a key that we lack would pass for a forgery.
  if (compare_ring(transaction, keys) == RingState::kDifferent) {
    throw Failure(
        "the key ring lacks a key that this database has recorded, so holds cannot be read; get the current ring");
  }
  Seqs all;
  for (const Unit& unit : units) all.insert(all.end(), unit.seqs.begin(), unit.seqs.end());
  transaction.script("SET LOCAL jit = off");
  const auto gone =
      select_seqs(transaction, "SELECT seq FROM audit.erased WHERE seq = ANY ($1::bigint[])", {store::Array(all)});
  // One that has finished since it was found has a record that its unit lacks.
  const auto in_progress = select_seqs(transaction, R"(
      SELECT seq FROM audit.admission_rows a WHERE seq = ANY ($1::bigint[]) AND (
        EXISTS (SELECT FROM glovebox.inbox WHERE agent_id = a.agent_id AND request_id = a.request_id) OR
        EXISTS (SELECT FROM audit.outcome_rows o WHERE agent_id = a.agent_id AND request_id = a.request_id
                AND o.seq <> ALL ($1::bigint[]))))",
                                       {store::Array(all)});
  std::vector<Hold> holds = read_holds(transaction, keys.public_keys());
  std::erase_if(holds, [](const Hold& hold) { return hold.released; });
  std::map<std::int64_t, std::set<std::int64_t>> held;
  for (const Hold& hold : holds) held[hold.seq] = held_among(transaction, hold, all);

  Seqs going;
  for (const Unit& unit : units) {
    const auto touches = [&](const std::set<std::int64_t>& seqs) {
      return std::ranges::any_of(unit.seqs, [&](std::int64_t seq) { return seqs.contains(seq); });
    };
    if (touches(gone)) continue;
    bool is_held = false;
    for (const auto& [hold, seqs] : held) {
      if (!touches(seqs)) continue;
      receipt.holds.insert(hold);
      is_held = true;
    }
    if (is_held) {
      count(receipt.held, unit);
    } else if (touches(in_progress)) {
      ++receipt.in_progress;
    } else {
      count(receipt.erased, unit);
      going.insert(going.end(), unit.seqs.begin(), unit.seqs.end());
    }
  }
  std::ranges::sort(going);
  add_files(transaction, selector, going, holds, receipt);
  add_workspaces(transaction, selector, going, holds, receipt);
  return going;
}

}  // namespace glovebox::auditor
