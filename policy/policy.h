// Decides whether a request may run, and what about a job deserves an alert.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/finding.h"
#include "core/outcome.h"
#include "core/request.h"
#include "policy/inspector.h"
#include "policy/profiles.h"

namespace glovebox::policy {

struct Decision {
  std::optional<std::string> denial;  // why the request may not run; raw, since it may quote the request
  Limits limits;                      // what it runs with
  std::vector<Finding> findings;      // in its code, of every severity

  [[nodiscard]] bool allows_run() const { return !denial; }
};

// Where a secret turned up: in the code, elsewhere in the request, or in what the job gave back.
enum class Leak { kCode, kInput, kOutput };

// Immutable and thread-safe.
class Policy {
 public:
  explicit Policy(Profiles profiles);

  [[nodiscard]] Decision review(const Request& request) const;
  [[nodiscard]] std::vector<Finding> review(const Outcome& outcome) const;
  [[nodiscard]] Finding review(Leak leak) const;

 private:
  Profiles profiles_;
  Inspector inspector_;
};

}  // namespace glovebox::policy
