// Whether the value given to a secret's name is a secret. Most such text is a program passing a variable along, so
// the work is in telling a literal from an expression.
#include <algorithm>
#include <optional>
#include <string>

#include "core/names.h"
#include "core/text.h"
#include "scrubber/characters.h"
#include "scrubber/detect/context.h"
#include "scrubber/detect/detectors.h"
#include "scrubber/detect/pairs.h"
#include "scrubber/detect/randomness.h"
#include "scrubber/detect/values.h"
#include "scrubber/detect/vocabulary.h"

namespace glovebox::scrubber {
namespace {

constexpr std::size_t kShortestValue = 6;
constexpr std::size_t kShortestSetting = 4;  // after a bare `=`
constexpr auto kNameParts = names("pass", "pwd", "secret", "token", "key");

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

bool is_quoted_secret(const Pair& found, std::string_view value) {
  // In `"password: " + p + "!"` the quote closes a string.
  if (is_one_of(value.front(), " ,:]})")) return false;
  if (is_one_of(value.front(), "+.%;") && (value.ends_with('+') || value.find_first_of(" (") != kNowhere)) return false;
  if (looks_random(value) && !contains(value, " ")) return true;
  if (found.local_variable && is_fixture(value)) return false;
  const bool sentence = contains(value, " ") && (is_upper(value.front()) || is_one_of(value.back(), ".:?! "));
  return !sentence && !speaks_of_a_secret(value) && !is_location(value);
}

// `password: hunter` in YAML and `password = hunter` in an INI file, but not a type or a variable in code.
bool is_setting(const Pair& found, std::string_view value, char after) {
  return (after == '\n' || after == '\r') && !found.local_variable && is_space(found.before_name) &&
         std::ranges::all_of(value, is_letter) &&
         std::ranges::count_if(value, is_upper) <= (is_upper(value[0]) ? 1 : 0) && Word(value).is_unknown() &&
         !value.ends_with("ed") && !speaks_of_a_secret(value) && WordsBack(found.name).next()->is(Sense::kPassword);
}

bool is_bare_secret(const Pair& found, std::string_view value, char after) {
  const bool in_call = after == ',' || after == ')';
  // After a quoted name this is a JSON number or a variable, and a marker in its place would not parse.
  if (found.name_quoted || is_expression(value, in_call)) return false;
  if (found.name.ends_with("PWD") && value.starts_with('/')) return false;  // the shell's working folder
  if (looks_random(value)) return true;
  if (is_location(value)) return false;
  const bool plain_word = std::ranges::all_of(value, [](char c) { return is_letter(c) || c == '_' || c == '-'; });

  if (plain_word && (!found.tight || in_call)) return is_setting(found, value, after);
  const bool environment = found.tight && std::ranges::none_of(found.name, is_lower) && !in_call &&
                           std::ranges::any_of(value, is_lower) && !contains(value, "_");
  return environment || !speaks_of_a_secret(value);
}

bool is_generated(std::string_view value) {
  if (value.find_first_of(" [(\\") != kNowhere || starts_as_public(value)) return false;
  if (value.size() >= 16 && std::ranges::all_of(value, [](char c) { return is_base64(c) || c == '.'; }))
    return looks_generated(value);
  return looks_random(value) && (value.find_first_of("_-.") == kNowhere || has_both_cases(value));
}

// Where the syntax says little, the value has to look like a password: no word, and no name of a thing.
bool is_telling(std::string_view value) {
  if (contains(value, " ") || is_location(value) || is_expression(value, false) || speaks_of_a_secret(value))
    return false;
  if (is_generated(value)) return true;
  const bool symbol = value.substr(1, value.size() - 2).find_first_of("!@#$^*") != kNowhere;
  const bool digit = std::ranges::any_of(value, is_digit) && value.find_first_of("-./:=") == kNowhere;
  return is_letter(value.front()) && (symbol || digit) && Word(value.substr(0, skip(value, 0, is_alnum))).is_unknown();
}

// `--password hunter`, but not a manual's `--password PASSWORD` or `--password option is`.
bool is_flags_secret(std::string_view text, const Pair& found, std::string_view value) {
  if (value.starts_with('-')) return false;
  const std::string_view rest = text.substr(found.value.end);
  const bool ends = !rest.starts_with(' ') || !is_letter(peek(rest, 1));
  return is_telling(value) || (ends && std::ranges::all_of(value, is_lower) && Word(value).is_unknown());
}

// `bypass` and `public_key` only hold a keyword, and `password_file` is about a secret.
bool names_a_secret(const Pair& found) {
  WordsBack words(found.name);
  const auto last = words.next();
  if (!last || !last->is_secret()) return false;
  if (found.name == "PASS" && !found.tight && !found.value_quoted) return false;  // a test's verdict
  if (found.before_name == '/' && !found.tight && !found.value_quoted) return false;
  if (found.before_name == ':' && found.link == Link::kAssigned && !found.tight && !found.value_quoted)
    return false;  // an ARN
  auto qualifier = words.next();
  if (qualifier && qualifier->is_secret()) qualifier = words.next();
  if (qualifier && qualifier->is(Sense::kPublic) && !last->is(Sense::kPassword) && last->text() != "secret")
    return false;
  WordsBack suffix(found.suffix);
  while (const auto word = suffix.next()) {
    if (word->is(Sense::kHarmless) || word->is(Sense::kId) || word->is(Sense::kPublic)) return false;
  }
  return true;
}

bool is_secret(std::string_view text, const Pair& found) {
  const std::string_view value = slice(text, found.value);
  const char after = peek(text, found.value.end);
  if (is_placeholder(value) || is_version(value) || (value.starts_with("0x") && value.size() <= 10)) return false;
  const bool literal = found.value_quoted || found.link == Link::kElement
                           ? is_quoted_secret(found, value)
                           : found.link != Link::kAssigned || is_bare_secret(found, value, after);
  if (!literal) return false;
  const auto ending = WordsBack(found.suffix).next();
  if (ending && !ending->is_secret()) return is_telling(value) && found.link != Link::kLoose;
  switch (found.link) {
    case Link::kArgument:
      return is_telling(value) || found.name.starts_with("set") || found.name.starts_with("with");
    case Link::kFlag:
      return found.value_quoted || is_flags_secret(text, found, value);
    case Link::kLoose:  // Gradle's `storePassword "hunter"` takes a word
      return is_telling(value) || (found.value_quoted && is_lower(found.name[0]) && found.name.ends_with("Password"));
    default:
      return true;
  }
}

bool is_long_enough(const Pair& found) {
  const bool setting = found.tight && !found.value_quoted && std::ranges::any_of(found.name, is_upper);
  return found.value.end - found.value.begin >= (setting ? kShortestSetting : kShortestValue);
}

// Compressed or random data spells `pw=` every few megabytes. Text in an old encoding has no such control bytes.
bool is_chance(const Candidate& candidate, const Pair& found) {
  const std::string_view text = candidate.text;
  constexpr std::size_t kAround = 64;
  if (candidate.keyword.end - candidate.keyword.begin > 4 || is_utf8(slice(text, found.value))) return false;
  const auto is_control = [](unsigned char c) {
    return c > 0 && c < ' ' && !is_one_of(static_cast<char>(c), "\t\r\n\x1b");
  };
  return std::ranges::any_of(last_bytes(text.substr(0, found.value.begin), kAround), is_control) ||
         std::ranges::any_of(text.substr(found.value.end, kAround), is_control);
}

std::size_t report(std::string_view text, ByteRange value, std::vector<Match>& matches) {
  matches.push_back({value, std::string(slice(text, value))});
  // The value may end in the name of another: `pwd=x,password="y"`.
  return value.end - kShortestValue / 2;
}

std::size_t detect(const Candidate& candidate, std::vector<Match>& matches, bool must_look_random) {
  const std::string_view text = candidate.text;
  const auto found = read_pair(text, candidate.keyword);
  if (!found) return candidate.keyword.end;
  // `secret` and `key` are everyday words, so outside an assignment they need a random value.
  const auto needs_random = [&] {
    return must_look_random || (found->link != Link::kAssigned && found->link != Link::kElement &&
                                found->link != Link::kFlag && !WordsBack(found->name).next()->is(Sense::kPassword));
  };
  const bool secret = is_long_enough(*found) && (!needs_random() || is_generated(slice(text, found->value))) &&
                      names_a_secret(*found) && is_secret(text, *found) && !is_chance(candidate, *found);
  return secret ? report(text, found->value, matches) : after_rejecting(found->value);
}

// The last word of the name in `name: DB_PASSWORD`, `key="password"` or `<key>password</key>`, if `before` ends so.
std::optional<Word> name_in_field(std::string_view before) {
  WordsBack words(before);
  std::optional<Word> last = words.next();
  if (last && words.rest().ends_with("</")) last = words.next();
  if (!last || words.gap().size() > 40 || std::ranges::count(words.gap(), '\n') > 1) return std::nullopt;
  while (const auto word = words.next()) {
    if (words.gap().find_first_of(":=>") == kNowhere) {
      if (words.gap().size() > 1) break;
    } else {
      return word->text() == "name" || word->text() == "key" ? last : std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace

std::size_t detect_assignment(const Candidate& candidate, std::vector<Match>& matches) {
  return detect(candidate, matches, false);
}

std::size_t detect_random_assignment(const Candidate& candidate, std::vector<Match>& matches) {
  return detect(candidate, matches, true);
}

std::size_t detect_named_value(const Candidate& candidate, std::vector<Match>& matches) {
  const std::string_view text = candidate.text;
  const auto found = read_pair(text, candidate.keyword);
  if (!found || (found->link != Link::kAssigned && found->link != Link::kElement)) return candidate.keyword.end;
  if (!is_long_enough(*found)) return after_rejecting(found->value);
  const auto name =
      name_in_field(look_behind(candidate.earlier, text, static_cast<std::size_t>(found->name.data() - text.data())));
  if (!name || !name->is_secret()) return after_rejecting(found->value);
  Pair pair = *found;
  pair.tight = true;  // a field's bare word is not a variable
  const bool weak_will_do = name->is(Sense::kPassword) || name->text() == "secret";
  const bool secret = (weak_will_do || is_generated(slice(text, pair.value))) && is_secret(text, pair);
  return secret ? report(text, pair.value, matches) : after_rejecting(pair.value);
}

}  // namespace glovebox::scrubber
