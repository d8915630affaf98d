// Classes of ASCII characters, free of the locale.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace glovebox::scrubber {

inline constexpr std::size_t kNowhere = std::string_view::npos;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool is_letter(char c) { return is_lower(c) || is_upper(c); }
constexpr bool is_alnum(char c) { return is_letter(c) || is_digit(c); }
constexpr bool is_word(char c) { return is_alnum(c) || c == '_'; }
constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_space(char c) { return is_blank(c) || c == '\n' || c == '\r'; }
constexpr bool is_control(char c) { return static_cast<unsigned char>(c) < 0x20 || c == 0x7f; }
constexpr bool is_quote(char c) { return c == '"' || c == '\'' || c == '`'; }
// A loop, which the compiler folds for a literal set where `find` would call memchr.
constexpr bool is_one_of(char c, std::string_view set) {
  bool found = false;
#pragma GCC unroll 16
  for (const char member : set) found |= c == member;
  return found;
}
constexpr bool contains(std::string_view text, std::string_view part) { return text.find(part) != kNowhere; }

// The value of each byte as a digit, or kNoDigit.
using DigitTable = std::array<std::uint8_t, 256>;
inline constexpr std::uint8_t kNoDigit = 0xff;

constexpr DigitTable digit_table(std::string_view digits, std::string_view other_spelling) {
  DigitTable table{};
  table.fill(kNoDigit);
  for (std::size_t i = 0; i < digits.size(); ++i) {
    table[static_cast<unsigned char>(digits[i])] = static_cast<std::uint8_t>(i);
    table[static_cast<unsigned char>(other_spelling[i])] = static_cast<std::uint8_t>(i);
  }
  return table;
}

inline constexpr DigitTable kHexDigits = digit_table("0123456789abcdef", "0123456789ABCDEF");
inline constexpr DigitTable kBase64Digits =
    digit_table("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
                "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_");

constexpr bool is_hex(char c) { return kHexDigits[static_cast<unsigned char>(c)] != kNoDigit; }
// In the standard alphabet or the one for URLs.
constexpr bool is_base64(char c) { return kBase64Digits[static_cast<unsigned char>(c)] != kNoDigit; }

// The character at `at`, or a newline outside the text, whose ends act as the ends of a line.
constexpr char peek(std::string_view text, std::size_t at) { return at < text.size() ? text[at] : '\n'; }

// The end of the run of `member`s that starts at `at`.
template <typename Member>
constexpr std::size_t skip(std::string_view text, std::size_t at, Member member) {
  while (at < text.size() && member(text[at])) ++at;
  return at;
}

// The start of the run of `member`s that ends at `at`.
template <typename Member>
constexpr std::size_t skip_back(std::string_view text, std::size_t at, Member member) {
  while (at > 0 && member(text[at - 1])) --at;
  return at;
}

constexpr std::string_view last_bytes(std::string_view text, std::size_t count) {
  return text.substr(text.size() - std::min(count, text.size()));
}

constexpr bool has_both_cases(std::string_view text) {
  return std::ranges::any_of(text, is_lower) && std::ranges::any_of(text, is_upper);
}

}  // namespace glovebox::scrubber
