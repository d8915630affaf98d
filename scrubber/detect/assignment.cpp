// `name = value` in the syntaxes of shells, configuration files, JSON, reprs, URLs and source code. Most such text
// is a program passing a variable along, so the work is in telling a literal from an expression.
#include <algorithm>
#include <optional>
#include <string>

#include "core/names.h"
#include "scrubber/characters.h"
#include "scrubber/detect/detectors.h"
#include "scrubber/detect/values.h"
#include "scrubber/json_safety.h"

namespace glovebox::scrubber {
namespace {

constexpr std::size_t kShortestValue = 6;
constexpr std::size_t kLongestName = 64;
constexpr auto kNameParts = names("pass", "pwd", "secret", "token", "key");

struct Assignment {
  std::string_view name;
  char before_name = '\n';
  bool name_quoted = false;
  bool tight = false;           // `=` with no space around it, as in an environment or a URL
  bool local_variable = false;  // an indented `name = ...`
  bool value_quoted = false;
  ByteRange value;
};

constexpr bool is_quote(char c) { return c == '"' || c == '\'' || c == '`'; }

std::size_t operator_length(std::string_view rest) {
  if (rest.starts_with(":=") || rest.starts_with("=>")) return 2;
  if (rest.starts_with("==") || rest.starts_with("::")) return 0;
  return rest.starts_with('=') || rest.starts_with(':') ? 1 : 0;
}

// Stops at the end of the line if the quote is never closed, as in a truncated message.
std::size_t end_of_quoted(std::string_view text, std::size_t at, char quote) {
  for (; at < text.size() && text[at] != quote && !is_control(text[at]); ++at) {
    if (text[at] == '\\' && !is_control(peek(text, at + 1))) ++at;
  }
  return at;
}

std::size_t end_of_bare(std::string_view text, std::size_t begin, char before_name) {
  // `&` and `;` are common in passwords, and end one only where they part one pair from the next.
  const auto starts_pair = [&](std::size_t at) {
    const std::size_t end = skip(text, at, is_word);
    return end == at ? is_space(peek(text, at)) : is_one_of(peek(text, end), "= ");
  };
  std::size_t at = begin;
  for (; at < text.size(); ++at) {
    const char c = text[at];
    if (c == ' ' || is_control(c) || is_quote(c) || text.substr(at).starts_with("</")) break;
    if (c == '\\' && is_json_escape_letter(peek(text, at + 1))) break;
    if (is_one_of(c, "&;,") && (c == before_name || starts_pair(at + 1))) break;
  }
  // What ends a sentence or a call is not part of the value.
  const std::string_view value = slice(text, {begin, at});
  const bool opens = value.find_first_of("([{") != kNowhere;
  return begin + skip_back(value, value.size(), [&](char c) { return is_one_of(c, opens ? ",;" : ",;.:)]}"); });
}

std::optional<Assignment> parse(std::string_view text, ByteRange keyword) {
  Assignment found;
  std::size_t at = skip(text, keyword.end, is_digit);
  const std::string_view head = last_bytes(text.substr(0, at), kLongestName);
  if (is_quote(peek(text, at))) {
    found.name_quoted = true;
    at += peek(text, at + 1) == ']' ? 2 : 1;
  }
  const std::size_t sign = skip(text, at, is_blank);
  const std::size_t sign_length = operator_length(text.substr(sign));
  if (sign_length == 0) return std::nullopt;

  const std::size_t name_begin = skip_back(head, head.size(), [](char c) { return is_word(c) || c == '-'; });
  found.name = head.substr(name_begin);
  found.before_name = peek(head, name_begin - 1);
  std::size_t begin = skip(text, sign + sign_length, is_blank);
  found.tight = text[sign] == '=' && begin == at + 1;
  const std::string_view indent = head.substr(0, name_begin);
  found.local_variable =
      text[sign] == '=' && sign > at && indent.ends_with("    ") && std::ranges::none_of(found.name, is_upper);
  if (is_one_of(peek(text, begin), "bru") && is_quote(peek(text, begin + 1))) ++begin;
  found.value_quoted = is_quote(peek(text, begin));
  found.value = found.value_quoted ? ByteRange{begin + 1, end_of_quoted(text, begin + 1, text[begin])}
                                   : ByteRange{begin, end_of_bare(text, begin, found.before_name)};
  return found;
}

// Words such as `DB_PASSWORD` or `Enter a password`, which speak of a secret without being one.
bool speaks_of_a_secret(std::string_view value) {
  const std::string lower = lower_ascii(value);
  return std::ranges::count_if(value, is_digit) < 2 &&
         std::ranges::all_of(
             value, [](char c) { return is_word(c) || is_one_of(c, " -./:"); }) &&
         std::ranges::any_of(kNameParts, [&](std::string_view part) { return contains(lower, part); });
}

bool is_location(std::string_view value) {
  return value.starts_with('/') || value.starts_with("./") || value.starts_with("../") || value.starts_with("~/") ||
         contains(value, "://") || value.substr(1).starts_with(":\\");
}

// A call, an index or a path of attributes.
bool is_expression(std::string_view value, bool in_call) {
  value.remove_prefix(skip(value, 0, [](char c) { return is_one_of(c, "*&!$@"); }));
  if (value.empty() || is_one_of(value.front(), "([{<:")) return true;
  const std::size_t end = skip(value, 0, [](char c) { return is_word(c) || is_one_of(c, ".:->"); });
  const std::string_view path = value.substr(0, end);
  if (is_digit(value.front())) return false;
  const bool qualified = contains(path, ".") || contains(path, "->") || contains(path, "::");
  if (qualified && (in_call || is_one_of(peek(value, end), "(["))) return true;
  if (looks_random(path)) return false;
  if (end < value.size()) return is_one_of(value[end], "([<") && (end >= 4 || !looks_random(value));
  return qualified && std::ranges::count_if(path, is_digit) < 2;
}

// What a programmer types into a test: a plain word, `password123`, `12345678`.
bool is_fixture(std::string_view value) {
  const std::size_t word = skip(value, 0, [](char c) { return is_letter(c) || c == '_'; });
  if (word == value.size()) return true;
  return std::string_view("1234567890").starts_with(value.substr(word)) &&
         (word == 0 || speaks_of_a_secret(value.substr(0, word)));
}

bool is_quoted_secret(const Assignment& found, std::string_view value) {
  // In `"password: " + p + "!"` the quote closes a string.
  if (is_one_of(value.front(), " ,:]})")) return false;
  if (is_one_of(value.front(), "+.%;") && (value.ends_with('+') || value.find_first_of(" (") != kNowhere)) return false;
  if (looks_random(value) && !contains(value, " ")) return true;
  if (found.local_variable && is_fixture(value)) return false;
  const bool sentence = contains(value, " ") && (is_upper(value.front()) || is_one_of(value.back(), ".:?! "));
  return !sentence && !speaks_of_a_secret(value) && !is_location(value);
}

bool is_bare_secret(const Assignment& found, std::string_view value, char after) {
  const bool in_call = after == ',' || after == ')';
  // After a quoted name this is a JSON number or a variable, and a marker in its place would not parse.
  if (found.name_quoted || is_expression(value, in_call)) return false;
  if (found.name.ends_with("PWD") && value.starts_with('/')) return false;  // the shell's working folder
  if (looks_random(value)) return true;
  if (is_location(value)) return false;
  const bool plain_word = std::ranges::all_of(value, [](char c) { return is_letter(c) || c == '_' || c == '-'; });

  if (plain_word && (!found.tight || in_call)) return false;
  const bool environment = found.tight && std::ranges::none_of(found.name, is_lower) && !in_call &&
                           std::ranges::any_of(value, is_lower) && !contains(value, "_");
  return environment || !speaks_of_a_secret(value);
}

bool is_generated(std::string_view value) { return looks_random(value) && value.find_first_of(" [(\\") == kNowhere; }

std::size_t detect(const Candidate& candidate, std::vector<Match>& matches, bool must_look_random) {
  const auto found = parse(candidate.text, candidate.keyword);
  if (!found) return candidate.keyword.end;
  const std::string_view value = slice(candidate.text, found->value);
  const bool secret = value.size() >= kShortestValue && (!must_look_random || is_generated(value)) &&
                      !is_placeholder(value) &&
                      (found->value_quoted ? is_quoted_secret(*found, value)
                                           : is_bare_secret(*found, value, peek(candidate.text, found->value.end)));
  if (!secret) return after_rejecting(found->value);
  matches.push_back({found->value, std::string(value)});
  // The value may end in the name of another: `pwd=x,password="y"`.
  return found->value.end - kShortestValue / 2;
}

}  // namespace

std::size_t detect_assignment(const Candidate& candidate, std::vector<Match>& matches) {
  return detect(candidate, matches, false);
}

std::size_t detect_random_assignment(const Candidate& candidate, std::vector<Match>& matches) {
  return detect(candidate, matches, true);
}

}  // namespace glovebox::scrubber
