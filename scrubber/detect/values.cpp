#include "scrubber/detect/values.h"

#include <algorithm>
#include <string>

#include "core/names.h"
#include "core/text.h"
#include "scrubber/characters.h"
#include "scrubber/detect/randomness.h"

namespace glovebox::scrubber {
namespace {

constexpr auto kStandIns =
    names("none", "null", "nil", "true", "false", "undefined", "empty", "unset", "string", "required", "optional",
          "hidden", "masked", "pass", "passwd", "password", "pwd", "token", "secret", "todo", "changeme", "change_me",
          "change-me", "!vault", "not-set", "not_set", "notset", "not set", "credentials");
constexpr auto kTellingParts =
    names("your", "example", "placeholder", "redacted", "replace", "insert", "xxxx", "****", "...");

// `$NAME`, in one case as variables are: `$ecretPa55` is a password.
bool is_variable(std::string_view value) {
  if (!value.starts_with('$')) return false;
  const std::string_view name = value.substr(1);
  return std::ranges::all_of(name, is_word) && (!has_both_cases(name) || std::ranges::none_of(name, is_digit));
}

// `{}`, `{name}` or `{row[0]}` anywhere in it.
bool has_format_field(std::string_view value) {
  const std::size_t open = value.find('{');
  if (open == kNowhere) return false;
  const std::size_t close = skip(value, open + 1, [](char c) { return is_word(c) || is_one_of(c, ".[]()'!:"); });
  return peek(value, close) == '}' && !looks_random(value.substr(open + 1, close - open - 1));
}

bool is_template(std::string_view value) {
  const auto between = [&](char open, char close) { return value.starts_with(open) && value.ends_with(close); };
  return is_variable(value) || has_format_field(value) || between('<', '>') || between('[', ']') || between('%', '%') ||
         value.starts_with("${") || value.starts_with("$(") || value.starts_with("{{") || value.starts_with("%(") ||
         value == "%s";
}

}  // namespace

bool is_placeholder(std::string_view value) {
  if (std::ranges::none_of(value, [](char c) { return is_alnum(c) || (c & 0x80) != 0; })) return true;
  if (value.starts_with("-----")) return true;  // the armour of a key or a certificate, which its own rule judges
  if (value.find_first_not_of(value.front()) == kNowhere || is_template(value) || is_crossed_out(value)) return true;
  const std::string lower = lower_ascii(value);
  if (std::ranges::find(kStandIns, lower) != kStandIns.end()) return true;
  // A long random value holds a short word now and then.
  return std::ranges::any_of(kTellingParts, [&](std::string_view part) { return contains(lower, part); }) &&
         !looks_random(value);
}

bool is_version(std::string_view value) {
  constexpr std::size_t kLongestNumber = 4;
  const std::size_t lead = skip(value, 0, [](char c) { return is_one_of(c, "^~<>=v"); });
  std::size_t numbers = 0;
  for (std::size_t at = lead;; ++at) {
    const std::size_t end = skip(value, at, is_digit);
    if (end == at || end - at > kLongestNumber) break;
    ++numbers;
    at = end;
    if (!is_one_of(peek(value, at), ".:")) break;
  }
  return numbers >= (lead > 0 ? 2 : 3);
}

}  // namespace glovebox::scrubber
