#include "policy/decision.h"

#include <fmt/format.h>

#include <algorithm>

namespace glovebox::policy {
namespace {

constexpr std::size_t kMostNamed = 5;

// Empty if the profile takes that action on none of them.
std::string describe(std::span<const Finding> findings, const Profile& profile, Action action) {
  std::string text;
  Names named;
  for (const Finding& finding : findings) {
    if (profile.action_for(finding) != action || named.size() == kMostNamed) continue;
    if (!named.insert(finding.rule).second) continue;
    text += fmt::format(" {} ({}{}): {}", finding.rule, name_of(finding.severity),
                        finding.line > 0 ? fmt::format(", line {}", finding.line) : "", finding.explanation);
  }
  return text;
}

}  // namespace

void Decision::settle(std::span<const Finding> known) {
  // Code that could not be read may be anything.
  risky = risky || std::ranges::any_of(known, [&](const Finding& finding) {
            return profile->escalation &&
                   (finding.severity >= profile->escalation->from || finding.rule == "unreadable-code");
          });
  if (const std::string found = describe(known, *profile, Action::kDeny); !denial && !found.empty()) {
    denial = fmt::format("The profile \"{}\" denies this job for{} Remove that, and send it under a new id.",
                         profile->name, found);
  }
  if (const std::string found = describe(known, *profile, Action::kHold); !hold && !found.empty()) {
    hold = fmt::format("The profile \"{}\" holds this job for{}", profile->name, found);
  }
}

}  // namespace glovebox::policy
