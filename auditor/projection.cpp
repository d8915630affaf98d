#include "auditor/projection.h"

#include "core/text.h"

namespace glovebox::auditor {
namespace {

using store::Value;
using Rows = std::vector<std::vector<Value>>;

constexpr std::size_t kPreviewBytes = 200;

Value scalar(const Json& value) {
  if (value.is_null()) return {};
  return value.is_string() ? Value(store::storable(value.get_ref<const std::string&>()))
                           : Value(value.get<std::int64_t>());
}

Value jsonb(const Json& value) { return value.is_null() ? Value() : Value(value.dump()); }

Value labels_of(const Json& request) {
  if (request.is_null()) return {};
  Json labels = Json::object();
  for (const auto& [name, value] : request.at("labels").items()) {
    labels[store::storable(name)] = store::storable(value.get<std::string>());
  }
  return jsonb(labels);
}

Value count(std::size_t number) { return {static_cast<std::int64_t>(number)}; }

// Every table has these columns. Those with several rows to a record have `item` after them.
store::Table table(std::string_view name, std::initializer_list<store::Column> own) {
  store::Table result{
      name, {{"seq", "bigint"}, {"recorded_at", "timestamptz"}, {"agent_id", "text"}, {"request_id", "text"}}};
  result.columns.insert(result.columns.end(), own);
  return result;
}

std::vector<Value> row(const Reading& r, std::initializer_list<Value> own) {
  std::vector<Value> values = {r.record.seq, Value::time(r.time_us()), scalar(at(r.facts, "agent_id")),
                               scalar(at(r.facts, "id"))};
  values.insert(values.end(), own);
  return values;
}

Rows admission_rows(const Reading& r) {
  const Json& request = at(r.facts, "request");
  if (request.is_null()) return {};
  const std::string_view preview = utf8_head(r.payload("code"), kPreviewBytes);
  return {row(r, {scalar(r.facts.at("attempt")), Value::boolean(r.is(Kind::kStarted)), scalar(r.facts.at("worker")),
                  scalar(request.at("language")), scalar(request.at("code_digest")), jsonb(request.at("limits")),
                  scalar(at(r.facts, "backend")), jsonb(at(r.facts, "controls")), scalar(at(request, "partition")),
                  scalar(at(request, "offset")), scalar(at(r.request, "topic")), scalar(at(r.request, "user_id")),
                  scalar(at(r.request, "profile")), scalar(at(r.request, "task")), labels_of(r.request),
                  preview.empty() ? Value() : Value(store::storable(preview))})};
}

Rows outcome_rows(const Reading& r) {
  if (!r.is(Kind::kFinished)) return {};
  const Json& usage = r.facts.at("usage");
  std::int64_t redactions = 0;
  for (const Json& redaction : r.facts.at("redactions")) redactions += redaction.at("count").get<std::int64_t>();
  return {row(r, {scalar(r.facts.at("request_digest")), scalar(r.facts.at("status")), scalar(r.facts.at("exit_code")),
                  scalar(r.facts.at("signal")), scalar(r.facts.at("limit_hit")), scalar(usage.at("wall_ms")),
                  scalar(usage.at("cpu_ms")), scalar(usage.at("memory_kb")), redactions, count(r.alerts().size()),
                  scalar(at(r.outcome, "reason"))})};
}

Rows alert_rows(const Reading& r) {
  Rows rows;
  for (const std::size_t i : r.alerts()) {
    const Json& fact = r.facts.at("findings").at(i);
    const Json& detail = at(at(r.outcome, "findings"), i);
    const Json& secret = at(detail, "secret");
    rows.push_back(
        row(r, {count(i), r.alert_id(i), scalar(fact.at("rule")), scalar(fact.at("severity")),
                scalar(fact.at("technique")), scalar(fact.at("line")), scalar(at(r.outcome, "user_id")),
                scalar(at(detail, "explanation")), scalar(at(detail, "evidence")), scalar(at(secret, "where")),
                scalar(at(secret, "fingerprint")), scalar(at(secret, "name"))}));
  }
  return rows;
}

Rows redaction_rows(const Reading& r) {
  Rows rows;
  for (const Json& fact : at(r.facts, "redactions")) {
    const Json& detail = at(at(r.outcome, "redactions"), rows.size());
    rows.push_back(
        row(r, {count(rows.size()), scalar(fact.at("rule")), scalar(fact.at("count")), scalar(at(detail, "where")),
                scalar(at(detail, "fingerprint")), scalar(at(detail, "name"))}));
  }
  return rows;
}

Rows event_rows(const Reading& r) {
  if (r.is(Kind::kStarted) || r.is(Kind::kFinished)) return {};
  return {row(r, {scalar(r.body.at("kind")), scalar(at(r.outcome, "reason"))})};
}

}  // namespace

std::span<const Projection> projections() {
  // clang-format off
  static const std::vector<Projection> all = {
      {table("audit.admission_rows",
             {{"attempt", "integer"}, {"started", "boolean"}, {"worker", "text"}, {"language", "text"},
              {"code_digest", "text"}, {"limits", "jsonb"}, {"backend", "text"}, {"controls", "jsonb"},
              {"partition", "integer"}, {"offset", "bigint"}, {"topic", "text"}, {"user_id", "text"},
              {"profile", "text"}, {"task", "text"}, {"labels", "jsonb"}, {"code_preview", "text"}}),
       "seq", admission_rows},
      {table("audit.outcome_rows",
             {{"request_digest", "text"}, {"status", "text"}, {"exit_code", "integer"}, {"signal", "integer"},
              {"limit_hit", "text"}, {"wall_ms", "bigint"}, {"cpu_ms", "bigint"}, {"memory_kb", "bigint"},
              {"redactions", "bigint"}, {"alerts", "integer"}, {"reason", "text"}}),
       "seq", outcome_rows},
      {table("audit.alert_rows",
             {{"item", "integer"}, {"alert_id", "text"}, {"rule", "text"}, {"severity", "text"}, {"technique", "text"},
              {"line", "bigint"}, {"user_id", "text"}, {"explanation", "text"}, {"evidence", "text"},
              {"location", "text"}, {"fingerprint", "text"}, {"secret_name", "text"}}),
       "seq, item", alert_rows},
      {table("audit.redaction_rows",
             {{"item", "integer"}, {"rule", "text"}, {"count", "bigint"}, {"location", "text"},
              {"fingerprint", "text"}, {"secret_name", "text"}}),
       "seq, item", redaction_rows},
      {table("audit.event_rows", {{"kind", "text"}, {"reason", "text"}}), "seq", event_rows}};
  // clang-format on
  return all;
}

}  // namespace glovebox::auditor
