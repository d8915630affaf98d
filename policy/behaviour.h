// What a job's behaviour deserves.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "core/behaviour.h"
#include "core/finding.h"

namespace glovebox::policy {

struct BehaviourRule {
  std::string_view id;
  Act act;
  Severity severity;
  std::string_view technique;
  std::string_view explanation;
};

inline constexpr std::array<BehaviourRule, 5> kBehaviourRules = {{
    {"denied-system-call", Act::kSystemCall, Severity::kHigh, "T1611",
     "The job made a system call that the sandbox denies."},
    {"connection-attempt", Act::kConnect, Severity::kMedium, "T1071",
     "The job tried to reach an address that is not its own."},
    {"egress-refused", Act::kRefusedEgress, Severity::kMedium, "T1071", "The proxy refused a connection of the job's."},
    {"decoy-read", Act::kReadDecoy, Severity::kHigh, "T1552.001", "The job opened a decoy credential in its home."},
    {"decoy-printed", Act::kPrintDecoy, Severity::kCritical, "T1552.001", "The job gave back a decoy credential."},
}};

// One for each rule that an event breaks.
std::vector<Finding> review_behaviour(const Behaviour& behaviour);

// Whether a finding of `rule` rests on such an event.
bool is_evidence(std::string_view rule, Act act, bool routine);

}  // namespace glovebox::policy
