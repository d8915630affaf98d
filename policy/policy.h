// Decides whether a request may run, and what about a job deserves an alert.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/finding.h"
#include "core/outcome.h"
#include "core/request.h"
#include "policy/decision.h"
#include "policy/inspector.h"
#include "policy/profiles.h"

namespace glovebox::policy {

// Whether a finding can have this id. A profile that names any other is refused, since it would guard nothing.
bool is_rule(std::string_view id);

// Where a secret turned up: in the code, elsewhere in the request, or in what the job gave back.
enum class Leak { kCode, kInput, kOutput };

// Immutable and thread-safe.
class Policy {
 public:
  // A decision is made in three steps. The first reads no code, and says whether uploads may be loaded for the second.
  // The third is Decision::settle.
  [[nodiscard]] Decision grant(const Request& request, const Profiles& profiles) const;
  void inspect(const Request& request, Decision& decision) const;

  [[nodiscard]] std::vector<Finding> review(const Outcome& outcome) const;
  [[nodiscard]] Finding review(Leak leak) const;

 private:
  Inspector inspector_;
};

}  // namespace glovebox::policy
