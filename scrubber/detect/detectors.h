// Confirmation written in C++, for what a pattern cannot say. A rule names one in its `detector` field.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "scrubber/match/matcher.h"

namespace glovebox::scrubber {

// Has the contract of `Matcher::confirm`.
using Detector = std::size_t (*)(const Candidate& candidate, std::vector<Match>& matches);

// Null if there is none.
Detector detector_named(std::string_view name);

// A name that holds the keyword, and the value given to it. The first takes a weak value too.
std::size_t detect_assignment(const Candidate& candidate, std::vector<Match>& matches);
std::size_t detect_random_assignment(const Candidate& candidate, std::vector<Match>& matches);

// The keyword is a field such as `value`, and a field before it holds the name of a secret.
std::size_t detect_named_value(const Candidate& candidate, std::vector<Match>& matches);

// The keyword is the name of the header.
std::size_t detect_cookies(const Candidate& candidate, std::vector<Match>& matches);

// The keyword is `password` and a blank, after the other fields of an entry.
std::size_t detect_netrc(const Candidate& candidate, std::vector<Match>& matches);

// The keyword lies in a BEGIN or END line, or starts the body of a key.
std::size_t detect_private_key(const Candidate& candidate, std::vector<Match>& matches);

}  // namespace glovebox::scrubber
