#pragma once

#include <string>

namespace glovebox {

// One line of `glovebox doctor`.
struct Check {
  std::string name;
  bool passed = false;
  std::string detail;  // what was found
  std::string remedy;  // what to do about a failure
};

}  // namespace glovebox
