#include "auditor/record_view.h"

namespace glovebox::auditor {
namespace {

std::vector<std::size_t> alerts_among(const std::vector<JsonView>& findings) {
  std::vector<std::size_t> indexes;
  for (std::size_t i = 0; i < findings.size(); ++i) {
    if (!findings[i]["alert"].is_false()) indexes.push_back(i);
  }
  return indexes;
}

}  // namespace

RecordView::RecordView(const Record& source, const JsonDocument& parsed_body)
    : record(source),
      facts(parsed_body.root().at("facts")),
      kind(parsed_body.root().at("kind").text()),
      time_us(parsed_body.root().at("time_us").integer()),
      alerts(alerts_among(facts["findings"].items())),
      request_(payload("request")),
      outcome_(payload("outcome")) {}

std::string_view RecordView::payload(std::string_view name) const {
  const auto found = record.payloads.find(name);
  return found == record.payloads.end() ? std::string_view() : found->second.content;
}

}  // namespace glovebox::auditor
