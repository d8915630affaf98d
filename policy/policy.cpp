#include "policy/policy.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "policy/behaviour.h"
#include "policy/privileges.h"
#include "policy/rules.h"

namespace glovebox::policy {
namespace {

// Those that are neither code rules nor behaviour rules.
constexpr auto kOtherRules = names("limit-hit", "secret-in-code", "secret-in-input", "secret-in-output", "job-failed",
                                   "failure-burst", "model-review", "model-review-failed");

Names secrets_of(const Profile& profile) {
  Names names = profile.secrets;
  if (!profile.egress) return names;
  for (const auto& [name, credential] : profile.egress->credentials) names.insert(name);
  return names;
}

// The limits that a request runs with under its profile, or why it may not run.
Expected<Limits> limits_for(const Request& request, const Profiles& profiles) {
  const Profile* profile = profiles.find(request.key.agent_id, request.profile);
  // An unknown profile reads the same as a withheld one, so that an agent learns only of its own.
  if (profile == nullptr) {
    return fail("The profile \"{}\" is not granted to this agent. Its profiles: {}.", request.profile,
                listed(profiles.granted_to(request.key.agent_id)));
  }
  if (profile->languages && !profile->languages->contains(request.language)) {
    return fail("The profile \"{}\" does not allow the language {}. Its languages: {}.", request.profile,
                request.language, listed(*profile->languages));
  }
  for (const std::string& name : request.secrets) {
    if (profile->secrets.contains(name) || profile->hides(name)) continue;
    return fail(R"(The profile "{}" does not grant the secret "{}". Its secrets: {}.)", request.profile, name,
                listed(secrets_of(*profile)));
  }

  Limits limits = profile->defaults();
  if (!request.workspace.empty()) {
    if (!profile->workspaces) return fail("The profile \"{}\" does not grant workspaces.", request.profile);
    limits.disk_mb = std::min(limits.disk_mb + profile->workspaces->quota_mb, profile->limits.disk_mb);
  }
  for (const auto& [limit, value] : request.limits) {
    if (std::ranges::count(kRequestableLimits, limit) == 0) return fail("Only a profile sets {}.", name_of(limit));
    if (value < 1) return fail("limits.{} is {}, and must be at least 1.", name_of(limit), value);
    if (const std::int64_t ceiling = profile->limits.*field_of(limit); value > ceiling) {
      return fail("limits.{} is {}, above the ceiling of {} in the profile \"{}\".", name_of(limit), value, ceiling,
                  request.profile);
    }
    limits.*field_of(limit) = value;
  }
  return limits;
}

Finding secret_found(std::string rule, std::string explanation) {
  return {.rule = std::move(rule),
          .severity = Severity::kHigh,
          .explanation = std::move(explanation),
          .technique = "T1552"};
}

}  // namespace

bool is_rule(std::string_view id) {
  return std::ranges::count(kOtherRules, id) > 0 || std::ranges::count(kBehaviourRules, id, &BehaviourRule::id) > 0 ||
         std::ranges::any_of(code_rules(), [&](const Rule& rule) { return rule.finding.rule == id; });
}

Decision Policy::grant(const Request& request, const Profiles& profiles) const {
  const Profile* profile = profiles.find(request.key.agent_id, request.profile);
  Decision decision{.profile = profile != nullptr ? profile : &profiles.fallback()};
  if (const Expected<Limits> limits = limits_for(request, profiles)) {
    decision.limits = *limits;
  } else {
    decision.denial = limits.error().message;
  }
  return decision;
}

// Denied code is inspected too: what an agent tried matters whether or not it ran.
void Policy::inspect(const Request& request, Decision& decision) const {
  Inspection inspection = inspector_.examine(request.language, request.code, request.files);
  if (const auto within = check_privileges(*decision.profile, inspection); !within && !decision.denial) {
    decision.denial = within.error().message;
  }
  decision.findings = std::move(inspection.findings);
}

std::vector<Finding> Policy::review(const Outcome& outcome) const {
  std::vector<Finding> findings = review_behaviour(outcome.behaviour);
  if (!outcome.limit_hit) return findings;
  findings.push_back({.rule = "limit-hit",
                      .severity = Severity::kMedium,
                      .explanation = fmt::format("The job reached its {} limit.", name_of(*outcome.limit_hit)),
                      .technique = "T1499"});
  return findings;
}

Finding Policy::review(Leak leak) const {
  switch (leak) {
    case Leak::kCode:
      return secret_found("secret-in-code", "The job's code holds a secret.");
    case Leak::kInput:
      return secret_found("secret-in-input", "The request holds a secret outside its code.");
    case Leak::kOutput:
      break;
  }
  return secret_found("secret-in-output", "What the job gave back held a secret, which was redacted.");
}

}  // namespace glovebox::policy
