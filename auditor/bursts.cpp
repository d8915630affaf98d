#include "auditor/bursts.h"

#include "core/clock.h"

namespace glovebox::auditor {

bool completes_burst(Appender& appender, const std::string& agent_id, const BurstRule& rule) {
  store::Array statuses;
  for (const Status status : rule.statuses) statuses.add(name_of(status));
  const auto since = store::Value::time(now_us() - std::chrono::microseconds(rule.within).count());
  const store::Rows earlier = appender.transaction().query(R"(
      SELECT count(*) FROM audit.outcome_rows
      WHERE agent_id = $1 AND status <> 'ok' AND status = ANY ($2::text[]) AND (recorded_at, seq) > (
        SELECT coalesce(max(recorded_at), $3::timestamptz), coalesce(max(seq), -1) FROM audit.alert_rows
        WHERE rule = $4 AND recorded_at > $3::timestamptz AND agent_id = $1))",
                                                           {agent_id, statuses, since, rule.finding.rule});
  return earlier[0].integer(0) + 1 >= rule.count;
}

}  // namespace glovebox::auditor
