#include "auditor/queries.h"

#include <algorithm>

#include "auditor/messages.h"
#include "auditor/reading.h"
#include "core/encoding.h"
#include "core/outcome.h"
#include "core/text.h"

namespace glovebox::auditor {
namespace {

using store::Mode;
using store::Transaction;

// The rows of a table that have one value in an indexed column. The index gives them in the order of their time.
struct Source {
  std::string_view table;
  std::string_view column;
  std::string value;
};

// Some, if the filter asks one thing of the outcome and nothing else.
std::vector<Source> sources_of(const Filter& filter) {
  const auto is_indexed = [](std::string_view status) {
    return status != kUnfinished && status != name_of(Status::kOk) && status != name_of(Status::kErased);
  };
  std::vector<Source> sources;
  if (filter == Filter{.statuses = filter.statuses} && std::ranges::all_of(filter.statuses, is_indexed)) {
    for (const std::string& status : filter.statuses) sources.push_back({"outcome_rows", "status", status});
  } else if (filter == Filter{.rules = filter.rules}) {
    for (const std::string& rule : filter.rules) {
      for (const char* table : {"alert_rows", "carried_alerts", "redaction_rows"})
        sources.push_back({table, "rule", rule});
    }
  } else if (filter.severity && filter == Filter{.severity = filter.severity}) {
    for (const auto name : std::span(kNames<Severity>).subspan(static_cast<std::size_t>(*filter.severity))) {
      for (const char* table : {"alert_rows", "carried_alerts"})
        sources.push_back({table, "severity", std::string(name)});
    }
  }
  return sources;
}

// A condition on `recorded_at` and `seq`. The page before ended at the `place` of a row of `view`.
std::string is_on_page(const Page& page, std::string_view view, std::string_view place, Parameters& parameters) {
  if (!page.before_seq) return "true";
  const std::string last = fmt::format("FROM (SELECT * FROM {} WHERE seq <= {} ORDER BY seq DESC LIMIT 1) last", view,
                                       bind_value(parameters, *page.before_seq, "bigint"));
  return fmt::format("recorded_at <= (SELECT t FROM (SELECT {0} {1}) p (t)) AND (recorded_at, seq) < (SELECT {0} {1})",
                     place, last);
}

// In these two, $1 is the size of the page.
std::string page_of(std::string_view view, std::string_view from, const std::string& matches, const Page& page,
                    Parameters& parameters) {
  const std::string place = page.before_seq ? "recorded_at, " + bind_value(parameters, *page.before_seq, "bigint") : "";
  return fmt::format("SELECT * FROM {} WHERE {} AND {} ORDER BY recorded_at DESC, seq DESC LIMIT $1", from, matches,
                     is_on_page(page, view, place, parameters));
}

// The planner takes agent and request ids for independent, expects few rows of their join, and so would fetch every
// match in order to sort them. Here each index gives one page first.
std::string page_by_outcome(std::span<const Source> sources, const Page& page, Parameters& parameters) {
  const std::string on_page = is_on_page(page, "audit.executions",
                                         "coalesce(finished_at, recorded_at), coalesce(finished_seq, seq)", parameters);
  std::string pages;
  for (const auto& [table, column, value] : sources) {
    pages += fmt::format(
        "{}(SELECT DISTINCT recorded_at, seq FROM audit.{} WHERE {} = {} AND {} "
        "AND seq NOT IN (SELECT seq FROM past) ORDER BY 1 DESC, 2 DESC LIMIT $1)",
        pages.empty() ? "" : " UNION ", table, column, bind_value(parameters, store::storable(value), "text"), on_page);
  }
  return fmt::format(R"(
      WITH past AS MATERIALIZED (SELECT seq FROM audit.past_holds)
      SELECT * FROM audit.executions WHERE finished_seq = ANY (ARRAY(SELECT seq FROM ({}) newest))
      ORDER BY finished_at DESC, finished_seq DESC LIMIT $1)",
                     pages);
}

std::string page_of_executions(const Filter& filter, const Page& page, Parameters& parameters) {
  if (const auto sources = sources_of(filter); !sources.empty()) return page_by_outcome(sources, page, parameters);
  const bool unfinished = filter.statuses.size() == 1 && filter.statuses.front() == kUnfinished;
  return page_of("audit.executions", unfinished ? "audit.unfinished e" : "audit.executions e",
                 match_executions(filter, parameters), page, parameters);
}

std::string page_of_rejections(const Filter& filter, const Page& page, Parameters& parameters) {
  return page_of("audit.rejections", "audit.rejections r", match_rejections(filter, parameters), page, parameters);
}

using Listing = std::string (*)(const Filter&, const Page&, Parameters&);

std::vector<Json> select_rows(Transaction& transaction, Listing listing, const Filter& filter, const Page& page) {
  Parameters parameters = {page.limit};
  const std::string sql = fmt::format("SELECT row_to_json(page) FROM ({}) page", listing(filter, page, parameters));
  // Compiling a plan, or starting workers for it, takes longer than reading a page.
  transaction.script("SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0");
  std::vector<Json> rows;
  for (const store::Row& row : transaction.query(sql, parameters)) rows.push_back(Json::parse(row.text(0)));
  return rows;
}

std::vector<Scrubbed> list(store::Database& database, Listing listing, const Filter& filter, const Page& page) {
  std::vector<Scrubbed> documents;
  database.transact(Mode::kSnapshot, [&](Transaction& transaction) {
    for (const Json& row : select_rows(transaction, listing, filter, page)) documents.push_back(Reading::restore(row));
  });
  return documents;
}

Json describe(const Record& record) {
  return {{"seq", record.seq}, {"hash", to_hex(record.hash)}, {"body", Json::parse(record.body)}};
}

Json describe_request(const Reading& r) {
  Json request = r.request;
  request["code"] = repair_utf8(r.payload("code"));
  request["stdin"] = repair_utf8(r.payload("stdin"));
  return request;
}

Json describe_behaviour(const Reading& r) {
  Json behaviour = at(r.facts, "behaviour");
  if (behaviour.is_null()) return {{"events", Json::array()}, {"overflow", false}};
  Json& events = behaviour.at("events");
  for (std::size_t i = 0; i < events.size(); ++i) events.at(i)["target"] = at(at(r.outcome, "targets"), i);
  return behaviour;
}

Json describe_connections(const Reading& r) {
  Json connections = r.facts.value("connections", Json::array());
  for (std::size_t i = 0; i < connections.size(); ++i) {
    for (const char* name : {"host", "address"})
      connections.at(i)[name] = at(at(at(r.outcome, "connections"), i), name);
  }
  return connections;
}

}  // namespace

std::vector<Scrubbed> list_executions(store::Database& database, const Filter& filter, const Page& page) {
  return list(database, page_of_executions, filter, page);
}

std::vector<Scrubbed> list_rejections(store::Database& database, const Filter& filter, const Page& page) {
  return list(database, page_of_rejections, filter, page);
}

std::optional<Scrubbed> show_execution(store::Database& database, const std::string& agent_id,
                                       const std::string& request_id) {
  std::optional<Scrubbed> document;
  database.transact(Mode::kSnapshot, [&](Transaction& transaction) {
    const Filter key{.agents = {agent_id}, .ids = {request_id}};
    const auto rows = select_rows(transaction, page_of_executions, key, {});
    if (rows.empty()) return;
    std::vector<std::int64_t> seqs;
    for (const store::Row& row : transaction.query(R"(
        SELECT seq FROM audit.admission_rows WHERE agent_id = $1 AND request_id = $2
        UNION SELECT seq FROM audit.outcome_rows WHERE agent_id = $1 AND request_id = $2
        UNION SELECT seq FROM audit.events WHERE agent_id = $1 AND request_id = $2)",
                                                   {agent_id, request_id})) {
      seqs.push_back(row.integer(0));
    }

    Json shown = {{"execution", rows.front()}, {"request", nullptr},   {"result", nullptr},
                  {"findings", Json::array()}, {"behaviour", nullptr}, {"connections", Json::array()},
                  {"records", Json::array()}};
    for (const auto& [seq, record] : load_records(transaction, seqs)) {
      const Reading reading(record);
      if (!reading.request.is_null()) shown["request"] = describe_request(reading);
      if (seq == rows.front().at("finished_seq")) {
        shown["result"] = Json::parse(render_result(record).value.bytes());
        shown["findings"] = reading.findings();
        shown["behaviour"] = describe_behaviour(reading);
        shown["connections"] = describe_connections(reading);
      }
      shown["records"].push_back(describe(record));
    }
    document = Reading::restore(shown);
  });
  return document;
}

std::optional<Scrubbed> show_record(store::Database& database, std::int64_t seq) {
  std::optional<Scrubbed> document;
  database.transact(Mode::kSnapshot, [&](Transaction& transaction) {
    for (const auto& [ignored, record] : load_records(transaction, {&seq, 1})) {
      Json shown = describe(record);
      const store::Rows erasure = transaction.query("SELECT erasure_seq FROM audit.erased WHERE seq = $1", {seq});
      shown["erasure_seq"] = erasure.empty() ? Json() : Json(erasure[0].integer(0));
      shown["payloads"] = Json::object();
      for (const auto& [name, payload] : record.payloads) {
        const bool readable = is_plain_text(payload.content);
        shown["payloads"][name] = {{"salt", to_hex(payload.salt)},
                                   {"encoding", readable ? "utf8" : "base64"},
                                   {"content", readable ? payload.content : to_base64(payload.content)}};
      }
      document = Reading::restore(shown);
    }
  });
  return document;
}

}  // namespace glovebox::auditor
