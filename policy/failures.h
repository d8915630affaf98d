// The findings about failures, for profiles that ask for them.
#pragma once

#include <fmt/core.h>

#include <array>

#include "core/finding.h"
#include "core/outcome.h"
#include "policy/profiles.h"

namespace glovebox::policy {

// Those that are the agent's doing, and not ours.
inline constexpr std::array kFailures = {Status::kFailed, Status::kTimeout, Status::kOutOfMemory,
                                         Status::kLimitExceeded, Status::kDenied};

inline Finding failure_finding(Status status) {
  return {.rule = "job-failed",
          .severity = Severity::kMedium,
          .explanation = fmt::format("The job ended with the status {}.", name_of(status))};
}

inline Finding burst_finding(const Burst& burst) {
  return {.rule = "failure-burst",
          .severity = Severity::kHigh,
          .explanation = fmt::format("{} of this agent's jobs failed within {} s.", burst.count, burst.within_s)};
}

}  // namespace glovebox::policy
