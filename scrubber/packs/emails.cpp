// E-mail addresses, as people write them: no quoted names and no bracketed hosts.
#include <algorithm>

#include "core/names.h"
#include "scrubber/characters.h"
#include "scrubber/packs/packs.h"

namespace glovebox::scrubber {
namespace {

// As in `logo@2x.png` and `getty@tty1.service`.
constexpr auto kFileSuffixes = names("png", "jpg", "jpeg", "gif", "svg", "webp", "js", "css", "json", "txt", "service");

// Either byte of a two-byte character past the signs of Latin-1, which takes in accented, Greek and Cyrillic letters.
bool is_wide_letter(std::string_view text, std::size_t at) {
  const auto byte = [&](std::size_t place) { return static_cast<unsigned char>(peek(text, place)); };
  const auto starts_one = [&](std::size_t place) {
    return byte(place) >= 0xc3 && byte(place) <= 0xdf && (byte(place + 1) & 0xc0) == 0x80;
  };
  return starts_one(at) || starts_one(at - 1);
}

std::size_t start_of_name(std::string_view text, std::size_t sign) {
  const auto belongs = [&](std::size_t at) {
    if (text[at] == '\'') return is_letter(peek(text, at - 1)) && is_letter(text[at + 1]) && text[at - 1] != 'b';
    return is_word(text[at]) || is_one_of(text[at], ".+-%") || is_wide_letter(text, at);
  };
  std::size_t begin = sign;
  while (begin > 0 && belongs(begin - 1)) --begin;
  if (peek(text, begin - 1) == '\\' && is_one_of(text[begin], "nrt")) ++begin;
  return skip(text, begin, [](char c) { return is_one_of(c, ".+-"); });
}

// The end of the last label that can be a top-level domain, or kNowhere.
std::size_t end_of_domain(std::string_view text, std::size_t begin) {
  std::size_t end = kNowhere;
  for (std::size_t label = begin, at = begin;; label = ++at) {
    while (is_alnum(peek(text, at)) || peek(text, at) == '-' || is_wide_letter(text, at)) ++at;
    const std::string_view word = slice(text, {label, at});
    if (std::ranges::count(kFileSuffixes, word) > 0 && peek(text, at) != '.') return kNowhere;
    const bool is_top_level = word.size() >= 2 && (word.starts_with("xn--") || std::ranges::none_of(word, is_digit));
    if (label > begin && is_top_level) end = at;
    if (word.empty() || peek(text, at) != '.') return end;
  }
}

// As in `git@host:path` and `scheme://user:password@host`.
bool is_login(std::string_view text, ByteRange name) {
  if (slice(text, name) == "git") return true;
  const std::size_t user = peek(text, name.begin - 1) == ':' ? skip_back(text, name.begin - 1, is_word) : name.begin;
  return text.substr(0, user).ends_with("://");
}

}  // namespace

// Neither side of an address holds an `@`, so no byte is read for more than two of them.
void find_emails(std::string_view text, std::vector<Match>& matches) {
  for (std::size_t sign = text.find('@'); sign != kNowhere; sign = text.find('@', sign + 1)) {
    const ByteRange address{start_of_name(text, sign), end_of_domain(text, sign + 1)};
    if (address.begin == sign || address.end == kNowhere || is_login(text, {address.begin, sign})) continue;
    matches.push_back({address, lower_ascii(slice(text, address))});
  }
}

}  // namespace glovebox::scrubber
