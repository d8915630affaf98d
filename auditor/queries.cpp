#include "auditor/queries.h"

#include "auditor/messages.h"
#include "auditor/reading.h"
#include "core/encoding.h"
#include "core/text.h"

namespace glovebox::auditor {
namespace {

using store::Mode;
using store::Transaction;
using store::Value;

std::vector<Json> select_executions(Transaction& transaction, const Filter& filter) {
  std::string conditions = "true";
  std::vector<Value> parameters = {filter.limit};
  const auto require = [&](std::string_view comparison, Value value) {
    parameters.push_back(std::move(value));
    conditions += fmt::format(" AND {} ${}", comparison, parameters.size());
  };
  if (!filter.agent_id.empty()) require("agent_id =", store::storable(filter.agent_id));
  if (!filter.request_id.empty()) require("request_id =", store::storable(filter.request_id));
  if (!filter.user_id.empty()) require("user_id =", store::storable(filter.user_id));
  if (!filter.status.empty()) require("status =", store::storable(filter.status));
  if (filter.before_seq) require("seq <", *filter.before_seq);

  std::vector<Json> rows;
  const std::string sql =
      fmt::format("SELECT row_to_json(e) FROM audit.executions e WHERE {} ORDER BY seq DESC LIMIT $1", conditions);
  for (const store::Row& row : transaction.query(sql, parameters)) rows.push_back(Json::parse(row.text(0)));
  return rows;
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

std::vector<Scrubbed> list_executions(store::Database& database, const Filter& filter) {
  std::vector<Scrubbed> documents;
  database.transact(Mode::kSnapshot, [&](Transaction& transaction) {
    for (const Json& row : select_executions(transaction, filter)) documents.push_back(Reading::restore(row));
  });
  return documents;
}

std::optional<Scrubbed> show_execution(store::Database& database, const std::string& agent_id,
                                       const std::string& request_id) {
  std::optional<Scrubbed> document;
  database.transact(Mode::kSnapshot, [&](Transaction& transaction) {
    const auto rows = select_executions(transaction, {.agent_id = agent_id, .request_id = request_id});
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
      if (reading.facts.contains("request")) shown["request"] = describe_request(reading);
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
