#include "auditor/messages.h"

#include <algorithm>

#include "auditor/reading.h"
#include "core/clock.h"
#include "core/encoding.h"
#include "core/outcome.h"
#include "core/text.h"

namespace glovebox::auditor {
namespace {

constexpr std::string_view kErasedOutcome =
    "this request has an outcome, which has been erased; to run it again, send it under a new id";
constexpr std::string_view kErasedRejection = "this message was rejected, and the reason has been erased";

// Every `finished` and `rejected` record is written with this payload.
bool is_erased(const Reading& r) { return r.outcome.is_null(); }

Json reason_of(const Reading& r) {
  if (!is_erased(r)) return at(r.outcome, "reason");
  return r.is(Kind::kRejected) ? kErasedRejection : kErasedOutcome;
}

Json place_of(const Record& record) { return {{"seq", record.seq}, {"hash", to_hex(record.hash)}}; }

Outgoing address(const Reading& r, Topic topic, const Json& document) {
  Outgoing message{.topic = topic, .value = Reading::restore(document)};
  if (!at(r.facts, "id").is_null()) {
    message.key = r.facts.at("agent_id").get<std::string>();
    message.headers = {{"id", r.facts.at("id").get<std::string>()}, {"agent_id", message.key}};
  }
  if (const Json& trace = at(r.outcome, "traceparent"); trace.is_string()) {
    message.headers.emplace_back("traceparent", trace.get<std::string>());
  }
  return message;
}

Json result_files(const Reading& r) {
  Json files = Json::array();
  for (Json file : at(r.outcome, "files")) {
    if (!file.contains("withheld") && !file.contains("ref")) {
      const std::string_view content = r.payload(fmt::format("output/{}", files.size()));
      const bool readable = is_plain_text(content);
      file["encoding"] = readable ? "utf8" : "base64";
      file["content"] = readable ? std::string(content) : to_base64(content);
    }
    files.push_back(std::move(file));
  }
  return files;
}

// The record lists each distinct secret; the result adds them up by rule, place and name.
Json result_redactions(const Reading& r) {
  Json totals = Json::array();
  const Json& details = at(r.outcome, "redactions");
  for (std::size_t i = 0; i < details.size(); ++i) {
    const Json& fact = r.facts.at("redactions").at(i);
    const Json& where = details.at(i).at("where");
    const Json& name = at(details.at(i), "name");
    const auto same = std::find_if(totals.begin(), totals.end(), [&](const Json& total) {
      return total.at("rule") == fact.at("rule") && total.at("where") == where && at(total, "name") == name;
    });
    if (same == totals.end()) {
      totals.push_back({{"rule", fact.at("rule")}, {"where", where}, {"count", fact.at("count")}});
      if (!name.is_null()) totals.back()["name"] = name;
    } else {
      (*same)["count"] = same->at("count").get<std::int64_t>() + fact.at("count").get<std::int64_t>();
    }
  }
  return totals;
}

Json result_blocked(const Reading& r) {
  Json blocked = Json::array();
  const Json& targets = at(r.outcome, "targets");
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const Json& event = r.facts.at("behaviour").at("events").at(i);
    const auto act = from_name<Act>(event.at("kind").get<std::string>());
    if (!act || !is_blocked(*act) || event.at("routine") == true) continue;
    blocked.push_back({{"kind", event.at("kind")}, {"target", targets.at(i)}, {"count", event.at("count")}});
  }
  return blocked;
}

Json result_alerts(const Reading& r) {
  Json alerts = Json::array();
  for (const Json& finding : r.facts.at("findings")) {
    if (!finding.contains("raised_as")) continue;
    alerts.push_back(
        {{"id", finding.at("raised_as")}, {"rule", finding.at("rule")}, {"severity", finding.at("severity")}});
  }
  for (const std::size_t i : r.alerts()) {
    const Json& finding = r.facts.at("findings").at(i);
    alerts.push_back({{"id", r.alert_id(i)}, {"rule", finding.at("rule")}, {"severity", finding.at("severity")}});
  }
  return alerts;
}

}  // namespace

Outgoing render_result(const Record& record) {
  const Reading r(record);
  const bool accepted = r.is(Kind::kFinished) || r.is(Kind::kHeld);
  const bool has_outcome = accepted && !is_erased(r);
  const auto fact = [&](std::string_view name, const Json& otherwise) {
    return has_outcome ? r.facts.at(name) : otherwise;
  };
  const Json nothing_cut = {{"stdout", false}, {"stderr", false}};
  const Json nothing_used = {{"wall_ms", 0}, {"cpu_ms", 0}, {"memory_kb", 0}};
  Json result = {{"id", r.facts.at("id")},
                 {"agent_id", r.facts.at("agent_id")},
                 {"accepted", accepted},
                 {"status", fact("status", name_of(accepted ? Status::kErased : Status::kInvalid))},
                 {"reason", reason_of(r)},
                 {"exit_code", fact("exit_code", nullptr)},
                 {"signal", fact("signal", nullptr)},
                 {"limit_hit", fact("limit_hit", nullptr)},
                 {"stdout", repair_utf8(r.payload("stdout"))},
                 {"stderr", repair_utf8(r.payload("stderr"))},
                 {"truncated", fact("truncated", nothing_cut)},
                 {"files", result_files(r)},
                 {"usage", fact("usage", nothing_used)},
                 {"redactions", result_redactions(r)},
                 {"blocked", result_blocked(r)},
                 {"alerts", has_outcome ? result_alerts(r) : Json::array()},
                 {"audit", place_of(record)}};
  if (r.outcome.contains("traceparent")) result["traceparent"] = r.outcome.at("traceparent");
  if (r.outcome.contains("workspace")) {
    result["workspace"] = r.outcome.at("workspace");
    result["workspace"].update(r.facts.at("workspace"));
  }

  Outgoing message = address(r, Topic::kResults, result);
  // Anyone can have a message refused under an agent's ids, so the agent needs a way to tell whose it was.
  if (!accepted && r.facts.contains("offset")) {
    message.headers.emplace_back("answers", r.facts.at("partition").dump() + ":" + r.facts.at("offset").dump());
  }
  return message;
}

Outgoing render_alert(const Record& record, std::size_t finding, std::int64_t count) {
  const Reading r(record);
  const Json& fact = r.facts.at("findings").at(finding);
  const Json& detail = at(at(r.outcome, "findings"), finding);
  const std::string id = r.alert_id(finding);
  const auto severity = static_cast<std::size_t>(
      from_name<Severity>(fact.at("severity").get<std::string>()).value_or(Severity::kCritical));
  constexpr auto kOcsfSeverities = names("Informational", "Low", "Medium", "High", "Critical");

  Json info = {{"uid", id},
               {"title", fact.at("rule")},
               {"analytic", {{"uid", fact.at("rule")}, {"name", fact.at("rule")}, {"type_id", 1}, {"type", "Rule"}}}};
  if (!at(detail, "explanation").is_null()) info["desc"] = detail.at("explanation");
  if (!fact.at("technique").is_null()) {
    info["attacks"] = Json::array({{{"technique", {{"uid", fact.at("technique")}}}}});
  }
  const Json product = {{"name", "Glovebox"}, {"vendor_name", "Glovebox"}};
  Json alert = {{"class_uid", 2004},
                {"class_name", "Detection Finding"},
                {"category_uid", 2},
                {"category_name", "Findings"},
                {"activity_id", 1},
                {"activity_name", "Create"},
                {"type_uid", 200401},
                {"time", r.time_us() / 1000},
                {"count", count},
                {"severity_id", severity + 1},
                {"severity", kOcsfSeverities.at(severity)},
                {"metadata", {{"version", "1.3.0"}, {"uid", id}, {"product", product}}},
                {"finding_info", info},
                {"unmapped",
                 {{"agent_id", r.facts.at("agent_id")},
                  {"request_id", r.facts.at("id")},
                  {"user_id", at(r.outcome, "user_id")},
                  {"status", r.facts.at("status")},
                  {"rule", fact.at("rule")},
                  {"severity", fact.at("severity")},
                  {"line", fact.at("line")},
                  {"evidence", at(detail, "evidence")},
                  {"secret", at(detail, "secret")},
                  {"audit", place_of(record)}}}};
  if (r.outcome.contains("traceparent")) alert["unmapped"]["traceparent"] = r.outcome.at("traceparent");

  Outgoing message = address(r, Topic::kAlerts, alert);
  message.headers.insert(message.headers.end(), {{"ce_specversion", "1.0"},
                                                 {"ce_id", id},
                                                 {"ce_source", "glovebox"},
                                                 {"ce_type", "glovebox.alert"},
                                                 {"ce_time", rfc3339(r.time_us())},
                                                 {"content-type", "application/json"}});
  return message;
}

Outgoing render_dead_letter(const Record& record) {
  const Reading r(record);
  const Json letter = {{"id", r.facts.at("id")},
                       {"agent_id", r.facts.at("agent_id")},
                       {"cause", r.facts.at("cause")},
                       {"reason", reason_of(r)},
                       {"topic", at(r.outcome, "topic")},
                       {"partition", at(r.facts, "partition")},
                       {"offset", at(r.facts, "offset")},
                       {"size", r.facts.at("size")},
                       {"message", repair_utf8(r.payload("message"))},
                       {"truncated", r.facts.at("truncated")},
                       {"audit", place_of(record)}};
  return address(r, Topic::kDeadLetters, letter);
}

}  // namespace glovebox::auditor
