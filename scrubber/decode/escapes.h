// Encodings that work a character at a time: backslash, percent and XML escapes, terminal colour codes and UTF-16.
// One pass undoes a level of them all, so a line that mixes them is not read once for each order.
#pragma once

#include <string_view>

#include "scrubber/decode/layer.h"

namespace glovebox::scrubber {

// A quick pass over many passages: the first offset, not before `from`, at which an escape may start, or kNowhere.
std::size_t next_escape(std::string_view text, std::size_t from);

void decode_escapes(std::string_view passage, const LayerVisitor& visit);

// Whatever is not a well-formed escape stays as it is.
Layer unescape(std::string_view text);

}  // namespace glovebox::scrubber
