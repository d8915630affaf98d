// Encodings that work a character at a time: backslash and percent escapes, terminal colour codes and UTF-16.
// One pass undoes a level of them all, so a line that mixes them is not read once for each order.
#pragma once

#include <string_view>

#include "scrubber/decode/layer.h"

namespace glovebox::scrubber {

extern const Decoder kEscapeDecoder;

// Whatever is not a well-formed escape stays as it is.
Layer unescape(std::string_view text);

}  // namespace glovebox::scrubber
