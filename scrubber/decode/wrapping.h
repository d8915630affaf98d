// Base64 and hex that an encoder broke into lines.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "scrubber/decode/layer.h"

namespace glovebox::scrubber {

// If the encoded data at the end of `line` may go on in the next, its width. Otherwise 0. `line` stops before its
// newline, and may have earlier lines before it.
std::size_t wrapped_width(std::string_view line);

// The text with its wrapped lines joined, if it has any.
std::optional<Layer> unwrap(std::string_view text);

}  // namespace glovebox::scrubber
