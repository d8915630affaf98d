// Telling a generator's output from words, numbers and filler. Each takes time linear in the value.
#pragma once

#include <string_view>

namespace glovebox::scrubber {

// The strict test, by entropy and likeness to words, for a value of 16 bytes or more with little else to go on.
bool looks_generated(std::string_view value);

// Also takes a value as short as 8 bytes that often changes between digits, small letters and capitals.
bool looks_random(std::string_view value);

// Whether a long row of x's or zeros makes up most of it, as in a manual's `ghp_xxxx...`.
bool is_crossed_out(std::string_view value);

// Whether its letters could be a word of English or of code.
bool is_pronounceable(std::string_view letters);

}  // namespace glovebox::scrubber
