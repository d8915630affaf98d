#pragma once

#include <string>
#include <string_view>

#include "policy/policy.h"

namespace glovebox::policy {

inline Expected<Profiles> load(std::string_view toml) { return parse_profiles(toml, "glovebox.toml"); }

// Without its profile, which does not outlive the call.
inline Decision decide(std::string_view toml, const Request& request) {
  const Profiles profiles = or_throw(load(toml));
  const Policy policy;
  Decision decision = policy.grant(request, profiles);
  policy.inspect(request, decision);
  decision.settle(decision.findings);
  decision.profile = nullptr;
  return decision;
}

inline std::string denial(std::string_view toml, const Request& request) {
  return decide(toml, request).denial.value_or("allowed");
}

}  // namespace glovebox::policy
