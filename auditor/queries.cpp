#include "auditor/queries.h"

#include "auditor/messages.h"
#include "auditor/reading.h"
#include "core/encoding.h"
#include "core/outcome.h"
#include "core/text.h"

namespace glovebox::auditor {
namespace {

using store::Mode;
using store::Transaction;

// A view, and the time by which it is listed, which the index that serves a filter has as its last column.
struct Listing {
  std::string_view view;
  std::string_view row;
  std::string (*match)(const Filter&, Parameters&);
  std::string_view time = "recorded_at";
};

constexpr Listing kRejections{"audit.rejections", "r", match_rejections};

Listing executions_for(const Filter& filter) {
  Listing listing{"audit.executions", "e", match_executions};
  if (filter.statuses.size() != 1) return listing;
  const std::string& status = filter.statuses.front();
  if (status == kUnfinished) {
    listing.view = "audit.unfinished";
  } else if (filter == Filter{.statuses = {status}} && status != name_of(Status::kOk) &&
             status != name_of(Status::kErased)) {
    listing.time = "finished_at";
  }
  return listing;
}

// Where a page ended: at the nearest row of the view that is not after `seq`. It may have finished since.
std::string ends_before(const Listing& listing, std::int64_t seq, Parameters& parameters) {
  const std::string_view view = listing.match == match_executions ? "audit.executions" : listing.view;
  const std::string bound = bind_value(parameters, seq, "bigint");
  const std::string time =
      fmt::format("(SELECT coalesce({}, recorded_at) FROM {} WHERE seq <= {} ORDER BY seq DESC LIMIT 1)", listing.time,
                  view, bound);
  return fmt::format("{0} <= {1} AND ({0} < {1} OR seq < {2})", listing.time, time, bound);
}

std::vector<Json> select_rows(Transaction& transaction, const Listing& listing, const Filter& filter,
                              const Page& page) {
  Parameters parameters = {page.limit};
  const std::string matches = listing.match(filter, parameters);
  const std::string earlier = page.before_seq ? ends_before(listing, *page.before_seq, parameters) : "true";
  const std::string sql = fmt::format(R"(
      SELECT row_to_json(page)
      FROM (SELECT * FROM {} {} WHERE {} AND {} ORDER BY {} DESC, seq DESC LIMIT $1) page)",
                                      listing.view, listing.row, matches, earlier, listing.time);
  // Compiling a plan, or starting workers for it, takes longer than reading a page.
  transaction.script("SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0");
  std::vector<Json> rows;
  for (const store::Row& row : transaction.query(sql, parameters)) rows.push_back(Json::parse(row.text(0)));
  return rows;
}

std::vector<Scrubbed> list(store::Database& database, const Listing& listing, const Filter& filter, const Page& page) {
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

Json describe_findings(const Reading& r) {
  Json findings = r.facts.at("findings");
  const Json& details = at(r.outcome, "findings");
  for (std::size_t i = 0; i < details.size(); ++i) findings.at(i).update(details.at(i));
  return findings;
}

}  // namespace

std::vector<Scrubbed> list_executions(store::Database& database, const Filter& filter, const Page& page) {
  return list(database, executions_for(filter), filter, page);
}

std::vector<Scrubbed> list_rejections(store::Database& database, const Filter& filter, const Page& page) {
  return list(database, kRejections, filter, page);
}

std::optional<Scrubbed> show_execution(store::Database& database, const std::string& agent_id,
                                       const std::string& request_id) {
  std::optional<Scrubbed> document;
  database.transact(Mode::kSnapshot, [&](Transaction& transaction) {
    const Filter key{.agents = {agent_id}, .ids = {request_id}};
    const auto rows = select_rows(transaction, executions_for(key), key, {});
    if (rows.empty()) return;
    std::vector<std::int64_t> seqs;
    for (const store::Row& row : transaction.query(R"(
        SELECT seq FROM audit.admission_rows WHERE agent_id = $1 AND request_id = $2
        UNION SELECT seq FROM audit.outcome_rows WHERE agent_id = $1 AND request_id = $2)",
                                                   {agent_id, request_id})) {
      seqs.push_back(row.integer(0));
    }

    Json shown = {{"execution", rows.front()},
                  {"request", nullptr},
                  {"result", nullptr},
                  {"findings", Json::array()},
                  {"records", Json::array()}};
    for (const auto& [seq, record] : load_records(transaction, seqs)) {
      const Reading reading(record);
      if (!reading.request.is_null()) shown["request"] = describe_request(reading);
      if (reading.is(Kind::kFinished)) {
        shown["result"] = Json::parse(render_result(record).value.bytes());
        shown["findings"] = describe_findings(reading);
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
