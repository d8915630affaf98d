#include "policy/behaviour.h"

#include <algorithm>

namespace glovebox::policy {

std::vector<Finding> review_behaviour(const Behaviour& behaviour) {
  std::vector<Finding> findings;
  for (const BehaviourRule& rule : kBehaviourRules) {
    const auto breaks_it = [&](const Event& event) { return is_evidence(rule.id, event.act, event.routine); };
    if (std::ranges::none_of(behaviour.events, breaks_it)) continue;
    findings.push_back({.rule = std::string(rule.id),
                        .severity = rule.severity,
                        .explanation = std::string(rule.explanation),
                        .technique = std::string(rule.technique)});
  }
  return findings;
}

bool is_evidence(std::string_view rule, Act act, bool routine) {
  return !routine && std::ranges::any_of(kBehaviourRules,
                                         [&](const BehaviourRule& each) { return each.id == rule && each.act == act; });
}

}  // namespace glovebox::policy
