#include "pipeline/alerting.h"

#include <algorithm>

#include "policy/failures.h"

namespace glovebox::pipeline {

auditor::Report with_alerts(auditor::Report report, const policy::Profile& profile,
                            std::span<const auditor::RaisedAlert> raised) {
  const auto alerts = [&](const Finding& finding) { return profile.action_for(finding) != policy::Action::kAllow; };
  const bool failed = std::ranges::count(policy::kFailures, report.status) > 0;
  if (failed && profile.alert_on_failure) report.findings.push_back({policy::failure_finding(report.status)});
  if (failed && profile.failure_burst) {
    const policy::Burst& burst = *profile.failure_burst;
    if (Finding finding = policy::burst_finding(burst); alerts(finding)) {
      report.burst = {policy::kFailures, burst.count, std::chrono::seconds(burst.within_s), std::move(finding)};
    }
  }

  std::vector<auditor::RaisedAlert> unmatched(raised.begin(), raised.end());
  for (auditor::ReportedFinding& reported : report.findings) {
    const auto earlier = std::ranges::find_if(unmatched, [&](const auditor::RaisedAlert& alert) {
      return alert.rule == reported.finding.rule && alert.line == reported.finding.line;
    });
    reported.alert = earlier == unmatched.end() && alerts(reported.finding);
    if (earlier == unmatched.end()) continue;
    reported.raised_as = earlier->id;
    unmatched.erase(earlier);
  }
  return report;
}

}  // namespace glovebox::pipeline
