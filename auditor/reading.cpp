#include "auditor/reading.h"

namespace glovebox::auditor {
namespace {

const Json& null() {
  static const Json value;
  return value;
}

Json parse_if_present(std::string_view text) { return text.empty() ? Json() : Json::parse(text); }

}  // namespace

const Json& at(const Json& object, std::string_view name) {
  const auto found = object.find(name);
  return found == object.end() ? null() : *found;
}

const Json& at(const Json& array, std::size_t index) { return index < array.size() ? array.at(index) : null(); }

Reading::Reading(const Record& source)
    : record(source),
      body(Json::parse(source.body)),
      facts(body.at("facts")),
      request(parse_if_present(payload("request"))),
      outcome(parse_if_present(payload("outcome"))) {}

std::string_view Reading::payload(std::string_view name) const {
  const auto found = record.payloads.find(name);
  return found == record.payloads.end() ? std::string_view() : found->second.content;
}

std::vector<std::size_t> Reading::alerts() const {
  std::vector<std::size_t> indexes;
  const Json& findings = at(facts, "findings");
  for (std::size_t i = 0; i < findings.size(); ++i) {
    if (at(findings.at(i), "alert") != false) indexes.push_back(i);
  }
  return indexes;
}

Json Reading::findings() const {
  Json whole = facts.at("findings");
  const Json& details = at(outcome, "findings");
  for (std::size_t i = 0; i < details.size(); ++i) whole.at(i).update(details.at(i));
  return whole;
}

std::string Reading::alert_id(std::size_t finding) const { return auditor::alert_id(record, finding); }

Scrubbed Reading::restore(const Json& document) { return {RestoredFromStorage(), document.dump()}; }

}  // namespace glovebox::auditor
