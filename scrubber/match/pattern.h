// Rules that RE2 confirms.
#pragma once

#include <memory>

#include "core/error.h"
#include "scrubber/match/matcher.h"

namespace glovebox::scrubber {

// The pattern is compiled when one of its keywords is first seen.
std::unique_ptr<Matcher> pattern_matcher(const Rule& rule);

Expected<void> check_pattern(const Rule& rule);

}  // namespace glovebox::scrubber
