// The first page: activity, alerts and the chain's health.
#include <numeric>

#include "auditor/duties.h"
#include "auditor/proof/restores.h"
#include "core/clock.h"
#include "gateway/console/chart.h"
#include "gateway/console/parts.h"
#include "gateway/console/visit.h"

namespace glovebox::gateway::console {
namespace {

struct Span {
  std::string_view name;
  std::string_view title;
  std::int64_t bars;
  std::int64_t seconds;  // of each
};

constexpr Span kSpans[] = {
    {"1h", "Hour", 30, 120}, {"24h", "Day", 24, 3600}, {"7d", "Week", 7, 86'400}, {"30d", "Month", 30, 86'400}};
constexpr auto kOutcomes = names("ok", "failed", "denied", "other");
constexpr auto kSeverities = names("low", "medium", "high", "critical");

// Each gives a time and the number of its series.
constexpr std::string_view kExecutions = R"(
    SELECT recorded_at, CASE WHEN status = 'ok' THEN 0 WHEN status = 'denied' THEN 2
                             WHEN status IN ('failed', 'timeout', 'out_of_memory', 'limit_exceeded') THEN 1 ELSE 3 END
    FROM audit.executions)";
constexpr std::string_view kAlerts = R"(
    SELECT recorded_at, coalesce(array_position('{medium,high,critical}', severity), 0) FROM audit.alert_rows
    WHERE severity IN ('info', 'low', 'medium', 'high', 'critical'))";

std::vector<Bar> count(store::Transaction& transaction, std::string_view source, const Span& span) {
  const std::int64_t first = now_us() / 1'000'000 / span.seconds - span.bars + 1;
  std::vector<Bar> bars;
  for (std::int64_t i = first; i < first + span.bars; ++i) {
    bars.push_back({rfc3339(i * span.seconds * 1'000'000).substr(span.seconds < 86'400 ? 11 : 5, 5), {0, 0, 0, 0}});
  }
  const std::string sql = fmt::format(
      "SELECT floor(date_part('epoch', at) / $1)::bigint, part, count(*) FROM ({}) s (at, part) WHERE at >= $2 GROUP "
      "BY 1, 2",
      source);
  for (const store::Row& row :
       transaction.query(sql, {span.seconds, store::Value::time(first * span.seconds * 1'000'000)})) {
    const auto bar = static_cast<std::size_t>(row.integer(0) - first);
    if (bar < bars.size()) bars[bar].counts.at(static_cast<std::size_t>(row.integer(1))) = row.integer(2);
  }
  return bars;
}

std::int64_t total(const std::vector<Bar>& bars) {
  std::int64_t sum = 0;
  for (const Bar& bar : bars) sum = std::reduce(bar.counts.begin(), bar.counts.end(), sum);
  return sum;
}

Html latest_alerts(store::Transaction& transaction) {
  Html rows;
  for (const store::Row& row : transaction.query(R"(
      SELECT json_build_array(recorded_at, severity, rule, agent_id, request_id) FROM audit.alert_rows ORDER BY seq DESC, item DESC LIMIT 8)")) {
    const Json alert = Json::parse(row.text(0));
    rows += Html("<tr><td>{}</td><td>{}</td><td>{}</td><td>{}</td><td>{}</td></tr>", moment(alert[0]), badge(alert[1]),
                 alert[2], alert[3],
                 alert[4].is_null() ? Html("The log itself") : job_link("/console/execution", alert[3], alert[4]));
  }
  return rows.empty() ? Html(R"(<p class="note">There has been none.</p>)")
                      : table({"Time (UTC)", "Severity", "Rule", "Agent", "Request"}, rows);
}

// Only what the key ring signed is believed.
Html chain_health(store::Transaction& transaction, const PublicKeys& signers) {
  const auto checkpoint = auditor::latest_stored_checkpoint(transaction, signers);
  Json health = {{"records", transaction.query("SELECT next_seq FROM audit.head")[0].integer(0)},
                 {"signed", checkpoint ? checkpoint->size : 0},
                 {"origin", checkpoint ? checkpoint->origin : ""}};
  Html verdict("{} No worker has verified the whole log yet. <code>glovebox audit verify</code> does so now.",
               badge("unverified"));
  for (const auditor::Record& record : auditor::signed_records(transaction, auditor::Kind::kVerification, signers, 1)) {
    const Json body = Json::parse(record.body);
    const Json& damage = body.at("facts").at("damage");
    health["verified_at"] = rfc3339(body.at("time_us"));
    verdict = damage.is_null() ? Html("{} The last verification found {} records sound.", badge("sound"),
                                      body.at("facts").at("records"))
                               : Html("{} Record {} fails ({}). Run <code>glovebox audit verify</code>.",
                                      badge("damaged"), damage.at("seq"), damage.at("kind"));
  }
  for (const auditor::Record& record : auditor::signed_records(transaction, auditor::Kind::kHeartbeat, signers, 1)) {
    health["heartbeat_at"] = rfc3339(Json::parse(record.body).at("time_us"));
  }
  return Html("<p>{}</p>{}", verdict,
              facts(health, {{"records", "Records"},
                             {"signed", "Under a checkpoint"},
                             {"heartbeat_at", "Last heartbeat"},
                             {"verified_at", "Last verified"},
                             {"origin", "Log"}}));
}

Html tile(std::int64_t number, std::string_view label, const std::string& url) {
  return Html(R"(<a class="card tile" href="{}"><b>{}</b> {}</a>)", url, number, label);
}

}  // namespace

void overview(const Visit& visit) {
  const auto* chosen = std::ranges::find(kSpans, field(visit.fields, "span"), &Span::name);
  const Span& span = chosen == std::end(kSpans) ? kSpans[1] : *chosen;
  Html choices;
  for (const Span& each : kSpans) {
    choices += Html(R"(<a href="/console?span={}" aria-current="{}">{}</a>)", each.name,
                    &each == &span ? "true" : "false", each.title);
  }
  Html content;
  visit.services.database.transact(store::Mode::kSnapshot, [&](store::Transaction& transaction) {
    const std::vector<Bar> executions = count(transaction, kExecutions, span);
    const std::vector<Bar> alerts = count(transaction, kAlerts, span);
    std::int64_t denied = 0;
    for (const Bar& bar : executions) denied += bar.counts[2];
    const std::int64_t held =
        transaction.query("SELECT count(*) FROM glovebox.inbox WHERE held_until > now()")[0].integer(0);
    const std::pair<const std::string, std::string> since("since", span.name);
    content = Html(R"(<div class="heading"><h1>Overview</h1><nav class="choices" aria-label="Period">{}</nav></div>
<div class="tiles">{}{}{}{}</div><div class="halves">{}{}</div><div class="columns">{}{}</div>)",
                   choices, tile(total(executions), "executions", link("/console/search", {since})),
                   tile(total(alerts), "alerts", link("/console/search", {since, {"severity", "info"}})),
                   tile(denied, "denied", link("/console/search", {since, {"status", "denied"}})),
                   tile(held, "awaiting approval", "/console/approvals"), chart("Executions", kOutcomes, executions),
                   chart("Alerts", kSeverities, alerts), card("Latest alerts", latest_alerts(transaction)),
                   card("The chain", chain_health(transaction, visit.services.keys.public_keys())));
  });
  visit.show("Overview", "Overview", content);
}

}  // namespace glovebox::gateway::console
