// Base64 and hex. Where a run's groups start is not known, so each alignment is tried, and only the stretches that
// decode to text are passed on. That rejects identifiers, digests and images after a few probes.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "scrubber/decode/layer.h"

namespace glovebox::scrubber {

// A shorter run of digits is not decoded.
inline constexpr std::size_t kShortestRun = 20;

// `runs` are those of `find_runs` in `passage`.
void decode_radix(std::string_view passage, std::span<const ByteRange> runs, const LayerVisitor& visit);

// Whether a run of digits is base64 or hex for nothing but text.
bool encodes_text(std::string_view digits);

}  // namespace glovebox::scrubber
