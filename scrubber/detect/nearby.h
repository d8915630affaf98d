// Finds generated values by the words near them, in any syntax. It starts from the value, because `key` and a
// thousand services would be far too frequent as keywords.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "scrubber/sources.h"

namespace glovebox::scrubber {

// `runs` are those of `find_runs` in `passage`, and `earlier` is the text before it.
void find_nearby(std::string_view earlier, std::string_view passage, std::span<const ByteRange> runs,
                 std::vector<Find>& finds);

// Whether this names one of its markers.
bool is_nearby_rule(std::string_view id);

}  // namespace glovebox::scrubber
