// Payment card numbers: an issuer's prefix, one of its lengths, and Luhn's check digit.
#include <algorithm>
#include <optional>

#include "scrubber/characters.h"
#include "scrubber/packs/packs.h"

namespace glovebox::scrubber {
namespace {

constexpr std::size_t kFewestDigits = 13;
constexpr std::size_t kMostDigits = 19;
constexpr std::size_t kFirstGroup = 4;
constexpr std::size_t kLongestGroup = 6;

struct Issuer {
  std::string_view first;  // the range of its prefixes
  std::string_view last;
  std::size_t shortest;
  std::size_t longest;
};

// Ranges and lengths that are rare on cards are left out, since one number in ten passes the check by chance.
constexpr Issuer kIssuers[] = {
    {"4", "4", 13, 13},       {"4", "4", 16, 16},       {"4", "4", 19, 19},    // Visa
    {"51", "55", 16, 16},     {"2221", "2720", 16, 16},                        // Mastercard
    {"34", "34", 15, 15},     {"37", "37", 15, 15},                            // American Express
    {"6011", "6011", 16, 19}, {"644", "659", 16, 19},                          // Discover
    {"300", "305", 14, 16},   {"36", "36", 14, 16},     {"38", "39", 14, 16},  // Diners Club
    {"3528", "3589", 16, 19},                                                  // JCB
    {"62", "62", 16, 19},                                                      // UnionPay
    {"2200", "2204", 16, 19},                                                  // Mir
    {"60", "60", 16, 16},     {"508", "508", 16, 16},                          // RuPay
    {"5018", "5020", 16, 19}, {"5038", "5038", 16, 19}, {"5893", "5893", 16, 19},
    {"6304", "6304", 16, 19}, {"6759", "6763", 16, 19},  // Maestro
};

bool passes_luhn(std::string_view digits) {
  int sum = 0;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    const int value = (digits[i] - '0') * ((digits.size() - i) % 2 == 0 ? 2 : 1);
    sum += value / 10 + value % 10;
  }
  return sum % 10 == 0;
}

bool is_card_number(std::string_view digits) {
  const auto issues = [&](const Issuer& issuer) {
    const std::string_view prefix = digits.substr(0, issuer.first.size());
    return digits.size() >= issuer.shortest && digits.size() <= issuer.longest && prefix >= issuer.first &&
           prefix <= issuer.last;
  };
  return digits.size() >= kFewestDigits && passes_luhn(digits) && std::ranges::any_of(kIssuers, issues);
}

// Not inside a word, a fraction or a negative number.
bool starts_number(std::string_view text, std::size_t at) {
  const char before = peek(text, at - 1);
  const char earlier = at < 2 ? '\n' : text[at - 2];
  if (before == '.') return !is_digit(earlier);
  return before == '-' ? is_alnum(earlier) : !is_alnum(before);
}

// Where the number whose digits stop at `at` ends, unless more of it follows. A data frame may have added `.0`.
std::optional<std::size_t> end_of_number(std::string_view text, std::size_t at) {
  if (peek(text, at) == '.' && peek(text, at + 1) == '0') at += 2;
  if (is_alnum(peek(text, at)) || (peek(text, at) == '.' && is_digit(peek(text, at + 1)))) return std::nullopt;
  return at;
}

// The longest card number whose first group of digits is `group`.
std::optional<Match> card_from(std::string_view text, ByteRange group) {
  const std::size_t begin = group.begin;
  const char separator = peek(text, group.end);
  const bool grouped = group.end - begin == kFirstGroup && (separator == ' ' || separator == '-');
  if (!grouped && (group.end - begin < kFewestDigits || group.end - begin > kMostDigits)) return std::nullopt;

  std::optional<Match> card;
  std::string digits(slice(text, group));
  while (digits.size() <= kMostDigits) {
    if (const auto end = end_of_number(text, group.end); end && is_card_number(digits)) card = {{begin, *end}, digits};
    if (!grouped || peek(text, group.end) != separator || group.end - group.begin < kFirstGroup) break;
    group = {group.end + 1, skip(text, group.end + 1, is_digit)};
    if (group.begin == group.end || group.end - group.begin > kLongestGroup) break;
    digits += slice(text, group);
  }
  return card;
}

}  // namespace

void find_cards(std::string_view text, std::vector<Match>& matches) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!is_digit(text[at])) continue;
    const ByteRange group{at, skip(text, at, is_digit)};
    std::optional<Match> card = starts_number(text, at) ? card_from(text, group) : std::nullopt;
    at = card ? card->range.end : group.end;
    if (card) matches.push_back(std::move(*card));
  }
}

}  // namespace glovebox::scrubber
