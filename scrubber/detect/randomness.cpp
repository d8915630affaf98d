#include "scrubber/detect/randomness.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/names.h"
#include "scrubber/characters.h"

namespace glovebox::scrubber {
namespace {

constexpr std::size_t kShortestGenerated = 16;
constexpr std::size_t kLongestJudged = 256;
constexpr double kFewestBitsPerByte = 2.4;  // 16 hex digits have about 3.2

// For each letter from a to z, those that commonly follow it in Python's library and in C headers.
constexpr auto kFollowers =
    names("bcdfgiklmnprstuvwxy", "aceijlorstuy", "acehiklorstuy", "adeilnorsuy", "abcdefgilmnopqrstvwxy", "aefilorstuy",
          "aeghilnorsu", "aeiortu", "abcdefglmnoprstvxz", "eou", "eils", "acdefilopstuy", "abeilmopsuv",
          "acdefgiklnopstuvy", "abcdefgiklmnoprstuvw", "aehiloprstuy", "u", "abcdefgiklmnoprstuvwy",
          "acefhiklmnopstuwy", "acdefhilmoprstuwy", "abcdefgilmnoprst", "aeio", "aehinors", "aceipt", "eimnopst", "ae");

constexpr unsigned place_of(char letter) { return static_cast<unsigned>((letter | 0x20) - 'a'); }

constexpr auto kFollowerBits = [] {
  std::array<std::uint32_t, kFollowers.size()> bits{};
  for (std::size_t letter = 0; letter < bits.size(); ++letter) {
    for (const char follower : kFollowers.at(letter)) bits.at(letter) |= 1U << place_of(follower);
  }
  return bits;
}();

double bits_per_byte(std::string_view value) {
  std::array<std::uint16_t, 256> counts{};
  for (const char c : value) ++counts[static_cast<unsigned char>(c)];
  const auto size = static_cast<double>(value.size());
  double bits = 0;
  for (const char c : value) {
    const double share = std::exchange(counts[static_cast<unsigned char>(c)], 0) / size;
    if (share > 0) bits -= share * std::log2(share);
  }
  return bits;
}

// Where the piece of letters at `at` ends: `XML` and `Parser` are two.
std::size_t end_of_piece(std::string_view text, std::size_t at) {
  const std::size_t capitals = skip(text, at, is_upper);
  if (capitals <= at + 1) return skip(text, capitals, is_lower);
  return is_lower(peek(text, capitals)) ? capitals - 1 : capitals;
}

struct Makeup {
  std::size_t digits = 0;
  std::size_t letters = 0;
  std::size_t in_words = 0;        // letters
  std::size_t lone_words = 0;      // with a separator on each side
  std::size_t longest_phrase = 0;  // letters in words that follow one another, as in `PrivateKey`
  std::size_t longest_part = 0;    // between separators, and not one word
};

Makeup makeup_of(std::string_view value) {
  Makeup makeup;
  for (std::size_t begin = 0; begin < value.size(); ++begin) {
    const std::string_view part = value.substr(begin, skip(value, begin, is_alnum) - begin);
    begin += part.size();
    bool one_word = false;
    std::size_t phrase = 0;
    for (std::size_t at = 0; at < part.size();) {
      if (is_digit(part[at])) {
        ++makeup.digits;
        phrase = 0;
        ++at;
        continue;
      }
      const std::string_view piece = part.substr(at, end_of_piece(part, at) - at);
      const bool short_word = piece.size() == 3 && (piece.size() == part.size() || has_both_cases(piece));
      const bool word = (piece.size() > 3 || short_word) && is_pronounceable(piece);
      makeup.letters += piece.size();
      makeup.in_words += word ? piece.size() : 0;
      const bool capitalised = word && has_both_cases(piece);
      phrase = capitalised ? phrase + piece.size() : 0;
      if (phrase > piece.size()) makeup.longest_phrase = std::max(makeup.longest_phrase, phrase);
      one_word = word && piece.size() == part.size();
      at += piece.size();
    }
    makeup.lone_words += one_word ? 1 : 0;
    if (!one_word) makeup.longest_part = std::max(makeup.longest_part, part.size());
  }
  return makeup;
}

bool is_unlike_words(std::string_view value) {
  const Makeup makeup = makeup_of(value);
  if (std::ranges::all_of(value, [](char c) { return is_hex(c) || c == '-'; })) {
    return makeup.letters > 0 && makeup.digits > 0;
  }
  constexpr std::size_t kFewestLetters = 3;  // a timestamp has two
  constexpr std::size_t kLongestAbbreviation = 9;
  constexpr std::size_t kShortestPhrase = 10;
  if (makeup.letters < kFewestLetters) return false;
  if (makeup.longest_phrase >= kShortestPhrase && makeup.longest_phrase * 4 >= value.size()) return false;
  if (makeup.longest_part <= kLongestAbbreviation && makeup.lone_words >= (makeup.digits < 8 ? 1 : 2)) return false;
  return makeup.in_words * 100 < (makeup.letters + makeup.digits) * (makeup.digits == 0 ? 45 : 60);
}

}  // namespace

bool is_pronounceable(std::string_view letters) {
  std::size_t odd_pairs = 0;
  for (std::size_t i = 1; i < letters.size(); ++i) {
    odd_pairs += (kFollowerBits.at(place_of(letters[i - 1])) >> place_of(letters[i]) & 1) ^ 1;
  }
  return odd_pairs * 6 < letters.size() && letters.find_first_of("aeiouyAEIOUY") != kNowhere;
}

bool is_crossed_out(std::string_view value) {
  constexpr std::size_t kShortestRow = 8;
  const auto crosses =
      static_cast<std::size_t>(std::ranges::count_if(value, [](char c) { return is_one_of(c, "xX*"); }));
  const auto zeros = static_cast<std::size_t>(std::ranges::count(value, '0'));
  return crosses >= kShortestRow ? (crosses + zeros) * 2 > value.size()
                                 : zeros >= kShortestRow && zeros * 4 > value.size() * 3;
}

bool looks_generated(std::string_view value) {
  value = value.substr(0, kLongestJudged);
  if (value.size() < kShortestGenerated) return false;
  // Words before the random part, as in `acme_production_...`, do not count against it.
  const std::string_view last = value.substr(skip_back(value, value.size(), is_alnum));
  const bool unlike = is_unlike_words(value) ||
                      (last.size() >= kShortestGenerated && last.size() < value.size() && is_unlike_words(last));
  return unlike && !is_crossed_out(value) && bits_per_byte(value) >= kFewestBitsPerByte;
}

bool looks_random(std::string_view value) {
  // Words change between letters and digits, or from small letters to capitals, seldom. Random text does it often.
  std::size_t changes = 0;
  for (std::size_t i = 1; i < value.size(); ++i) {
    const char before = value[i - 1];
    const char c = value[i];
    if (is_alnum(before) && is_alnum(c) && is_digit(before) != is_digit(c)) ++changes;
    if (is_lower(before) && is_upper(c) && !(is_lower(peek(value, i + 1)) && is_lower(peek(value, i + 2)))) ++changes;
  }
  if (value.size() >= 8 && changes >= 3 && changes * 10 >= value.size()) return true;
  return std::ranges::all_of(value, [](char c) { return is_base64(c) || is_one_of(c, "=.~"); }) &&
         looks_generated(value);
}

}  // namespace glovebox::scrubber
