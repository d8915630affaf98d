// Keeps a redaction from breaking the JSON around it. The text need not be JSON, and is never parsed.
#pragma once

#include <string_view>

#include "core/text.h"
#include "scrubber/characters.h"

namespace glovebox::scrubber {

constexpr bool is_json_escape_letter(char c) { return is_one_of(c, "\"\\/bfnrtu"); }

// Widens `range` so that neither end falls inside an escape.
ByteRange whole_escapes(std::string_view text, ByteRange range);

// Ends `range` at its first quote that could close a JSON string. The result may be empty.
ByteRange within_string(std::string_view text, ByteRange range);

}  // namespace glovebox::scrubber
