// A filter as SQL. Each condition is spelled so that an index of migrations/0004_questions.sql can serve it.
#include <fmt/format.h>

#include <algorithm>

#include "auditor/filter.h"
#include "auditor/projection.h"
#include "auditor/reading.h"
#include "core/outcome.h"

namespace glovebox::auditor {
namespace {

using store::storable;
using store::Value;

using Strings = std::vector<std::string>;

std::string all_of(const Strings& conditions) {
  return conditions.empty() ? "true" : fmt::format("({})", fmt::join(conditions, " AND "));
}

std::string any_of(const Strings& conditions) { return fmt::format("({})", fmt::join(conditions, " OR ")); }

std::string bind_list(Parameters& parameters, const Strings& values) {
  store::Array array;
  for (const std::string& value : values) array.add(storable(value));
  return bind_value(parameters, array, "text[]");
}

// Only `=` lets an index give its rows in the order of its next column.
std::string is_among(Parameters& parameters, const Strings& values) {
  if (values.size() == 1) return "= " + bind_value(parameters, storable(values.front()), "text");
  return fmt::format("= ANY ({})", bind_list(parameters, values));
}

std::pair<std::string, std::string> split_label(std::string_view label) {
  const std::size_t sign = label.find('=');
  return {storable(label.substr(0, sign)), sign == std::string_view::npos ? "" : storable(label.substr(sign + 1))};
}

// What executions and rejections have in common.
Strings match_key_and_time(std::string_view row, const Filter& filter, Parameters& parameters) {
  Strings conditions;
  const auto require = [&](std::string_view column, std::string_view comparison) {
    conditions.push_back(fmt::format("{}.{} {}", row, column, comparison));
  };
  const auto time = [&](std::int64_t time_us) { return bind_value(parameters, Value::time(time_us), "timestamptz"); };
  if (!filter.agents.empty()) require("agent_id", is_among(parameters, filter.agents));
  if (!filter.ids.empty()) require("request_id", is_among(parameters, filter.ids));
  if (filter.since_us) require("recorded_at >=", time(*filter.since_us));
  if (filter.until_us) require("recorded_at <", time(*filter.until_us));
  return conditions;
}

// How a request came, and what it was given.
Strings match_provenance(const Filter& filter, Parameters& parameters) {
  Strings conditions;
  for (const auto& [column, values] :
       {std::pair("e.auth", &filter.auths), std::pair("e.key_id", &filter.key_ids),
        std::pair("e.topic", &filter.topics), std::pair("e.partition::text", &filter.partitions),
        std::pair("e.offset::text", &filter.offsets), std::pair("e.trace_id", &filter.trace_ids),
        std::pair("e.workspace", &filter.workspaces), std::pair("e.backend", &filter.backends)}) {
    if (!values->empty()) conditions.push_back(fmt::format("{} {}", column, is_among(parameters, *values)));
  }
  if (!filter.granted.empty()) conditions.push_back("e.secrets ?| " + bind_list(parameters, filter.granted));
  if (!filter.hosts.empty()) {
    conditions.push_back(fmt::format("e.finished_seq IN (SELECT seq FROM audit.connections WHERE host {})",
                                     is_among(parameters, filter.hosts)));
  }
  return conditions;
}

std::string match_status(const Strings& statuses, Parameters& parameters) {
  Strings choices;
  Strings recorded;
  for (const std::string& status : statuses) {
    if (status == kUnfinished) {
      choices.emplace_back("e.finished_seq IS NULL");
    } else if (status == name_of(Status::kErased)) {
      choices.emplace_back("e.seq IN (SELECT seq FROM audit.erased)");
    } else {
      recorded.push_back(status);
    }
  }
  if (!recorded.empty()) choices.push_back("e.status " + is_among(parameters, recorded));
  return any_of(choices);
}

std::string has_alert_or_redaction(std::string_view condition) {
  return fmt::format(
      "e.finished_seq IN (SELECT seq FROM audit.alerts WHERE {0} UNION ALL SELECT seq FROM audit.redactions WHERE {0} "
      "UNION ALL SELECT seq FROM audit.carried_alerts WHERE {0})",
      condition);
}

// With a rule as well, one and the same alert must have both.
std::string has_severe_alert(Severity least, const Strings& rules, Parameters& parameters) {
  const Strings severities(kNames<Severity>.begin() + static_cast<int>(least), kNames<Severity>.end());
  Strings conditions = {"severity " + is_among(parameters, severities)};
  if (!rules.empty()) conditions.push_back("rule " + is_among(parameters, rules));
  return fmt::format(
      "e.finished_seq IN (SELECT seq FROM audit.alerts WHERE {0} "
      "UNION ALL SELECT seq FROM audit.carried_alerts WHERE {0})",
      all_of(conditions));
}

// A rejected message may not parse, so its fields are looked for in the ways in which JSON writers spell them.
std::string message_has(const std::string& name, const Strings& values, Parameters& parameters) {
  Strings spellings;
  for (const std::string& value : values) {
    for (const bool in_ascii : {false, true}) {
      spellings.push_back(Json(name).dump(-1, ' ', in_ascii) + ":" + Json(storable(value)).dump(-1, ' ', in_ascii));
    }
    if (value.empty() || value.find_first_not_of("0123456789") != std::string::npos) continue;
    for (const char next : {',', '}'}) spellings.push_back(fmt::format("{}:{}{}", Json(name).dump(), value, next));
  }
  return fmt::format("audit.message_has(r.seq, {})", bind_list(parameters, spellings));
}

}  // namespace

std::string bind_value(Parameters& parameters, Value value, std::string_view type) {
  parameters.push_back(std::move(value));
  return fmt::format("${}::{}", parameters.size(), type);
}

std::string match_executions(const Filter& filter, Parameters& parameters) {
  Strings conditions = match_key_and_time("e", filter, parameters);
  std::ranges::move(match_provenance(filter, parameters), std::back_inserter(conditions));
  if (!filter.users.empty()) {
    Strings users;
    std::ranges::transform(filter.users, std::back_inserter(users), indexable);
    conditions.push_back("e.user_id " + is_among(parameters, users));
  }
  if (!filter.code_digests.empty()) conditions.push_back("e.code_digest " + is_among(parameters, filter.code_digests));
  if (!filter.statuses.empty()) conditions.push_back(match_status(filter.statuses, parameters));
  if (filter.severity) {
    conditions.push_back(has_severe_alert(*filter.severity, filter.rules, parameters));
  } else if (!filter.rules.empty()) {
    conditions.push_back(has_alert_or_redaction("rule " + is_among(parameters, filter.rules)));
  }
  if (!filter.fingerprints.empty()) {
    conditions.push_back(has_alert_or_redaction("fingerprint " + is_among(parameters, filter.fingerprints)));
  }
  for (const std::string& label : filter.labels) {
    const auto [name, value] = split_label(label);
    conditions.push_back("e.labels <> '{}' AND e.labels @> " +
                         bind_value(parameters, Json{{name, value}}.dump(), "jsonb"));
  }
  for (const std::string& text : filter.texts) {
    conditions.push_back(fmt::format("(audit.mentions(e.seq, {0}) OR audit.mentions(e.finished_seq, {0}))",
                                     bind_value(parameters, storable(text), "text")));
  }
  return all_of(conditions);
}

std::string match_rejections(const Filter& filter, Parameters& parameters) {
  const bool status_fits =
      filter.statuses.empty() || std::ranges::count(filter.statuses, name_of(Status::kInvalid)) > 0;
  const bool needs_a_run =
      filter.severity || !filter.rules.empty() || !filter.fingerprints.empty() || !filter.code_digests.empty();
  Parameters unused;
  if (!status_fits || needs_a_run || !match_provenance(filter, unused).empty()) return "false";

  Strings conditions = match_key_and_time("r", filter, parameters);
  if (!filter.users.empty()) conditions.push_back(message_has("user_id", filter.users, parameters));
  for (const std::string& label : filter.labels) {
    const auto [name, value] = split_label(label);
    conditions.push_back(message_has(name, {value}, parameters));
  }
  for (const std::string& text : filter.texts) {
    conditions.push_back(fmt::format("audit.mentions(r.seq, {})", bind_value(parameters, storable(text), "text")));
  }
  return all_of(conditions);
}

std::string select_records(const Filter& filter, Parameters& parameters) {
  const std::string executions = match_executions(filter, parameters);
  const std::string rejections = match_rejections(filter, parameters);
  return fmt::format(R"(
      SELECT part.seq FROM audit.executions e, LATERAL (
        SELECT seq FROM audit.admission_rows WHERE request_id = e.request_id AND agent_id = e.agent_id
        UNION ALL SELECT e.finished_seq WHERE e.finished_seq <> e.seq) part
      WHERE {}
      UNION ALL SELECT r.seq FROM audit.rejections r WHERE {})",
                     executions, rejections);
}

}  // namespace glovebox::auditor
