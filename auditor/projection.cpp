#include "auditor/projection.h"

#include <algorithm>

#include "core/text.h"

namespace glovebox::auditor {
namespace {

using store::BinaryRows;
using store::Cell;

constexpr std::size_t kPreviewBytes = 200;
constexpr std::size_t kIndexedBytes = 2000;

Cell scalar(JsonView value) {
  if (value.is_null()) return {};
  if (!value.is_text()) return value.integer();
  // The parser has checked that it is UTF-8.
  const std::string_view text = value.text();
  return text.find('\0') == std::string_view::npos ? Cell(text) : Cell(store::storable(text));
}

Cell indexed(JsonView value) { return value.is_null() ? Cell() : Cell(indexable(value.text())); }

Cell jsonb(JsonView value) { return value.is_null() ? Cell() : Cell(value.jsonb()); }

Cell preview(std::string_view code) {
  const std::string_view head = utf8_head(code, kPreviewBytes);
  if (head.empty()) return {};
  const bool plain = std::ranges::all_of(head, [](unsigned char c) { return c > 0 && c < 0x80; });
  return plain ? Cell(head) : Cell(store::storable(head));
}

Cell trace_id(JsonView traceparent) {
  if (traceparent.is_null()) return {};
  if (traceparent.text().size() < 35) throw Malformed();
  return traceparent.text().substr(3, 32);
}

Cell host_name(JsonView host) { return host.is_null() ? Cell() : Cell(lower_ascii(indexable(host.text()))); }

Cell count(std::size_t number) { return static_cast<std::int64_t>(number); }

JsonView item(const std::vector<JsonView>& list, std::size_t index) {
  return index < list.size() ? list[index] : JsonView();
}

// Every table has these columns. Those with several rows to a record have `item` after them.
store::Table table(std::string_view name, std::initializer_list<store::Column> own) {
  store::Table result{
      name, {{"seq", "bigint"}, {"recorded_at", "timestamptz"}, {"agent_id", "text"}, {"request_id", "text"}}};
  result.columns.insert(result.columns.end(), own);
  return result;
}

void add(BinaryRows& rows, const RecordView& r, std::initializer_list<Cell> own) {
  rows.add({r.record.seq, r.time_us, scalar(r.facts["agent_id"]), scalar(r.facts["id"])}, own);
}

void admission_rows(const RecordView& r, BinaryRows& rows) {
  const JsonView request = r.facts["request"];
  if (request.is_null()) return;
  const JsonView details = r.request();
  add(rows, r, {scalar(r.facts.at("attempt")),     r.is(Kind::kStarted),
                scalar(r.facts.at("worker")),      scalar(request.at("language")),
                scalar(request.at("code_digest")), jsonb(request.at("limits")),
                scalar(r.facts["backend"]),        jsonb(r.facts["controls"]),
                scalar(request["partition"]),      scalar(request["offset"]),
                scalar(details["topic"]),          indexed(details["user_id"]),
                scalar(details["profile"]),        scalar(details["task"]),
                jsonb(details["labels"]),          preview(r.payload("code")),
                scalar(request["auth"]["method"]), scalar(request["auth"]["key_id"]),
                jsonb(details["granted"]),         trace_id(details["traceparent"]),
                scalar(details["workspace"]),      scalar(r.facts["image"])});
}

void outcome_rows(const RecordView& r, BinaryRows& rows) {
  if (!r.is(Kind::kFinished) && !r.is(Kind::kHeld)) return;
  const JsonView usage = r.facts.at("usage");
  std::int64_t redactions = 0;
  for (const JsonView redaction : r.facts.at("redactions").items()) {
    if (__builtin_add_overflow(redactions, redaction.at("count").integer(), &redactions)) throw Malformed();
  }
  std::size_t alerts = r.alerts.size();
  for (const JsonView finding : r.facts["findings"].items()) alerts += finding["raised_as"].is_null() ? 0 : 1;
  add(rows, r,
      {scalar(r.facts.at("request_digest")), scalar(r.facts.at("status")), scalar(r.facts.at("exit_code")),
       scalar(r.facts.at("signal")), scalar(r.facts.at("limit_hit")), scalar(usage.at("wall_ms")),
       scalar(usage.at("cpu_ms")), scalar(usage.at("memory_kb")), redactions, count(alerts),
       scalar(r.outcome()["reason"])});
}

void alert_rows(const RecordView& r, BinaryRows& rows) {
  if (r.alerts.empty()) return;
  const std::vector<JsonView> facts = r.facts["findings"].items();
  const std::vector<JsonView> details = r.outcome()["findings"].items();
  for (const std::size_t i : r.alerts) {
    const JsonView fact = facts[i];
    const JsonView detail = item(details, i);
    const JsonView secret = detail["secret"];
    add(rows, r,
        {count(i), alert_id(r.record, i), scalar(fact.at("rule")), scalar(fact.at("severity")),
         scalar(fact.at("technique")), scalar(fact.at("line")), scalar(r.outcome()["user_id"]),
         scalar(detail["explanation"]), scalar(detail["evidence"]), scalar(secret["where"]),
         scalar(secret["fingerprint"]), scalar(secret["name"])});
  }
}

void redaction_rows(const RecordView& r, BinaryRows& rows) {
  const std::vector<JsonView> facts = r.facts["redactions"].items();
  // A held job's are listed again with its outcome.
  if (facts.empty() || r.is(Kind::kHeld)) return;
  const std::vector<JsonView> details = r.outcome()["redactions"].items();
  for (std::size_t i = 0; i < facts.size(); ++i) {
    const JsonView detail = item(details, i);
    add(rows, r,
        {count(i), scalar(facts[i].at("rule")), scalar(facts[i].at("count")), scalar(detail["where"]),
         scalar(detail["fingerprint"]), scalar(detail["name"])});
  }
}

void connection_rows(const RecordView& r, BinaryRows& rows) {
  const std::vector<JsonView> facts = r.facts["connections"].items();
  if (facts.empty()) return;
  const std::vector<JsonView> details = r.outcome()["connections"].items();
  for (std::size_t i = 0; i < facts.size(); ++i) {
    const JsonView fact = facts[i];
    const JsonView detail = item(details, i);
    add(rows, r,
        {count(i), scalar(fact.at("port")), scalar(fact.at("bytes_sent")), scalar(fact.at("bytes_received")),
         fact.at("credential").boolean(), scalar(fact.at("ending")), host_name(detail["host"]),
         scalar(detail["address"])});
  }
}

void event_rows(const RecordView& r, BinaryRows& rows) {
  if (r.is(Kind::kStarted) || r.is(Kind::kFinished) || r.is(Kind::kHeld)) return;
  if (r.payload("act").empty()) return add(rows, r, {r.kind, scalar(r.outcome()["reason"]), Cell()});
  const JsonDocument act(r.payload("act"));
  add(rows, r, {r.kind, scalar(act.root()["reason"]), scalar(act.root()["by"])});
}

}  // namespace

std::string indexable(std::string_view text) { return std::string(utf8_head(store::storable(text), kIndexedBytes)); }

std::span<const Projection> projections() {
  // clang-format off
  static const std::vector<Projection> all = {
      {table("audit.admission_rows",
             {{"attempt", "integer"}, {"started", "boolean"}, {"worker", "text"}, {"language", "text"},
              {"code_digest", "text"}, {"limits", "jsonb"}, {"backend", "text"}, {"controls", "jsonb"},
              {"partition", "integer"}, {"offset", "bigint"}, {"topic", "text"}, {"user_id", "text"},
              {"profile", "text"}, {"task", "text"}, {"labels", "jsonb"}, {"code_preview", "text"},
              {"auth", "text"}, {"key_id", "text"}, {"secrets", "jsonb"}, {"trace_id", "text"},
              {"workspace", "text"}, {"image", "text"}}),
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
      {table("audit.connection_rows",
             {{"item", "integer"}, {"port", "integer"}, {"bytes_sent", "bigint"}, {"bytes_received", "bigint"},
              {"credential", "boolean"}, {"ending", "text"}, {"host", "text"}, {"address", "text"}}),
       "seq, item", connection_rows},
      {table("audit.event_rows", {{"kind", "text"}, {"reason", "text"}, {"asked_by", "text"}}), "seq", event_rows}};
  // clang-format on
  return all;
}

}  // namespace glovebox::auditor
