// The values that a job was given. It can learn nothing from a match on part of one, so they are also found reversed,
// broken by whitespace, and in fragments.
#pragma once

#include <memory>
#include <span>

#include "scrubber/match/known_values.h"
#include "scrubber/sources.h"

namespace glovebox::scrubber {

inline constexpr std::size_t kShortestFragment = 12;

// With `across_lines`, no line ends a passage, and so a stream holds its text until a window is full.
std::unique_ptr<Search> fragment_search(std::span<const KnownValue> values, bool across_lines);

}  // namespace glovebox::scrubber
