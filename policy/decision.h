// What is to become of one request.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/finding.h"
#include "policy/profiles.h"

namespace glovebox::policy {

// Borrows from the Profiles that it was made with. Its reasons are raw, since they may quote the request.
struct Decision {
  const Profile* profile = nullptr;   // the one asked for, or `default` if that is not granted
  std::optional<std::string> denial;  // why the request may not run
  std::optional<std::string> hold;    // why it may not until someone approves; a denial comes first
  Limits limits;                      // what it runs with
  std::vector<Finding> findings;      // in its code, of every severity
  bool risky = false;                 // enough for the profile's escalation, if it has one

  [[nodiscard]] bool allows_run() const { return !denial && !hold; }
  [[nodiscard]] const std::string& backend() const {
    return risky && profile->escalation ? profile->escalation->backend : profile->backend;
  }

  // Takes the profile's action on all that is `known` before a run. A denial or hold that is already set stands.
  void settle(std::span<const Finding> known);
};

}  // namespace glovebox::policy
