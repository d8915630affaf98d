// Reads code, and never runs it. What it finds informs alerts; the sandbox does not depend on it.
#pragma once

#include <string_view>
#include <vector>

#include "core/finding.h"

namespace glovebox::policy {

// Thread-safe, and free to construct: the process compiles each pattern once, when it is first needed.
class Inspector {
 public:
  // At most one finding for each rule, in the order of the code, in time linear in its size. `language` is a
  // normalised name; an unknown one gets the rules that hold for every language.
  [[nodiscard]] std::vector<Finding> inspect(std::string_view language, std::string_view code) const;
};

}  // namespace glovebox::policy
