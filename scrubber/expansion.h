// Limits on what archives and compressed files may unpack to.
#pragma once

#include <cstddef>

namespace glovebox::scrubber {

struct Expansion {
  std::size_t bytes;  // that decompression gives, over all levels
  std::size_t members;
};

inline constexpr int kDeepestNesting = 4;  // a .tar.gz is two levels
inline constexpr Expansion kFileExpansion{.bytes = std::size_t{256} << 20, .members = 10'000};
inline constexpr Expansion kJobExpansion{.bytes = std::size_t{1} << 30, .members = 50'000};

}  // namespace glovebox::scrubber
