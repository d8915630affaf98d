// Long runs of base64's digits, in which both encoded text and generated values are found.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "core/text.h"

namespace glovebox::scrubber {

inline constexpr std::size_t kShortestValueRun = 16;

// Every whole run that long, in order, but for those spelled like a name in code: no digit, and capitals either
// throughout or only at the starts of words. Of random runs of 27 digits, 2 in a million are spelled so.
std::vector<ByteRange> find_runs(std::string_view text);

}  // namespace glovebox::scrubber
