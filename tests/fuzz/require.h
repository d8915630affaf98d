#pragma once

#include <cstdio>
#include <cstdlib>

namespace glovebox::scrubber {

// libFuzzer saves the input when its target aborts.
inline void require(bool holds, const char* property) {
  if (holds) return;
  std::fprintf(stderr, "It is not true that %s.\n", property);
  std::abort();
}

}  // namespace glovebox::scrubber
