// Lines that are known by how they start: a cookie header, and the password of a netrc entry.
#include <algorithm>

#include "scrubber/characters.h"
#include "scrubber/detect/context.h"
#include "scrubber/detect/detectors.h"
#include "scrubber/detect/randomness.h"
#include "scrubber/detect/values.h"
#include "scrubber/detect/vocabulary.h"

namespace glovebox::scrubber {
namespace {

constexpr std::size_t kShortestValue = 6;

constexpr bool is_in_value(char c) { return c != ' ' && !is_control(c) && !is_quote(c) && c != '\\'; }

bool is_secret_cookie(std::string_view name, std::string_view value) {
  if (value.size() < kShortestValue || is_placeholder(value)) return false;
  WordsBack words(name);
  while (const auto word = words.next()) {
    if (word->is_secret() || word->text().starts_with("sess") || word->text() == "sid") {
      return std::ranges::any_of(value, is_digit) || looks_random(value);
    }
  }
  return looks_generated(value);
}

// The word before `at`, which moves to its start.
std::string_view word_before(std::string_view text, std::size_t& at) {
  const std::size_t end = skip_back(text, at, is_space);
  at = skip_back(text, end, [](char c) { return !is_space(c) && !is_quote(c); });
  return text.substr(at, end - at);
}

}  // namespace

std::size_t detect_cookies(const Candidate& candidate, std::vector<Match>& matches) {
  const std::string_view text = candidate.text;
  std::size_t at = skip(text, candidate.keyword.end, [](char c) { return is_blank(c) || is_quote(c) || c == ':'; });
  while (true) {
    const ByteRange name{at, skip(text, at, [](char c) { return is_word(c) || is_one_of(c, ".-"); })};
    if (peek(text, name.end) != '=') return name.begin;
    const std::size_t begin = name.end + (peek(text, name.end + 1) == '"' ? 2 : 1);
    const ByteRange value{begin, skip(text, begin, [](char c) { return is_in_value(c) && !is_one_of(c, ";,<"); })};
    if (is_secret_cookie(slice(text, name), slice(text, value)))
      matches.push_back({value, std::string(slice(text, value))});
    at = value.end + (begin - name.end - 1);
    if (peek(text, at) != ';') return value.end;
    at = skip(text, at + 1, is_blank);
  }
}

std::size_t detect_netrc(const Candidate& candidate, std::vector<Match>& matches) {
  const std::string_view text = candidate.text;
  if (!is_space(peek(text, candidate.keyword.begin - 1))) return candidate.keyword.end;
  const std::string before = look_behind(candidate.earlier, text, candidate.keyword.begin);
  std::size_t at = before.size();
  bool in_entry = false;
  for (int pairs = 0; pairs < 3 && !in_entry; ++pairs) {
    const std::string_view value = word_before(before, at);
    const std::string_view key = word_before(before, at);
    in_entry = pairs > 0 ? key == "machine" || value == "default" : key == "machine" && contains(value, ".");
    if (!in_entry && key != "login" && key != "account") break;
  }
  if (!in_entry) return candidate.keyword.end;

  std::size_t begin = skip(text, candidate.keyword.end, is_blank);
  const bool quoted = peek(text, begin) == '"';
  if (quoted) ++begin;
  const ByteRange value{begin, skip(text, begin, [&](char c) { return is_in_value(c) || (quoted && c == ' '); })};
  if (value.end - value.begin < kShortestValue || is_placeholder(slice(text, value))) return after_rejecting(value);
  matches.push_back({value, std::string(slice(text, value))});
  return value.end;
}

}  // namespace glovebox::scrubber
