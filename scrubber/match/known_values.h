// Secrets whose values are known. They match only whole: a match on a fragment would let a job extend a guess.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "scrubber/match/catalog.h"

namespace glovebox::scrubber {

// Line breaks around a value are not part of it, and an empty value gives no matcher.
Matchers known_value_matchers(std::string_view rule_id, std::span<const std::string> values);

// Each start of a value that ends in one of its inner newlines. A stream must hold a line that ends so.
std::vector<std::string> unfinished_values(std::span<const std::string> values);

}  // namespace glovebox::scrubber
