#include "auditor/summary.h"

#include "auditor/record_view.h"

namespace glovebox::auditor {

Summary summarise(const Record& record) {
  const JsonDocument body(record.body);
  const RecordView view(record, body);
  Summary summary{std::string(view.facts.at("status").text())};
  // A held job's are listed again with its outcome.
  for (const JsonView each : view.is(Kind::kHeld) ? std::vector<JsonView>() : view.facts["redactions"].items()) {
    summary.redactions.emplace_back(each.at("rule").text(), each.at("count").integer());
  }
  const std::vector<JsonView> findings = view.facts["findings"].items();
  for (const std::size_t i : view.alerts) {
    summary.alerts.emplace_back(findings[i].at("rule").text(), findings[i].at("severity").text());
  }
  return summary;
}

}  // namespace glovebox::auditor
