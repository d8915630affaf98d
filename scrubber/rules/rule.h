// A rule as plain data. docs/scrubber.md describes each field.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace glovebox::scrubber {

// What makes a find a secret. Where finds overlap, the earliest kind here names the marker.
enum class Kind { kProvider, kKnownValue, kContext, kPersonal };

struct Rule {
  std::string id;
  std::string description;
  Kind kind = Kind::kProvider;
  std::vector<std::string> keywords;
  bool any_case = false;
  std::string pattern;  // exactly one of `pattern` and `detector` is set
  std::string detector;
  std::size_t before = 0;
  bool random = false;
  std::vector<std::string> samples;
  std::vector<std::string> near_misses;
};

inline constexpr std::size_t kLongestRuleId = 48;

// Adds the rules of one TOML file to `rules`. A bad rule is refused by file, line and id.
Expected<void> parse_rules(std::string_view toml, std::string_view file_name, std::vector<Rule>& rules);

// The form in which the build hands checked rules to the program. `unpack_rules` throws Failure on damage.
std::string pack_rules(const std::vector<Rule>& rules);
std::vector<Rule> unpack_rules(std::string_view packed);

}  // namespace glovebox::scrubber
