#include "scrubber/json_safety.h"

#include <optional>

namespace glovebox::scrubber {
namespace {

bool is_escaped(std::string_view text, std::size_t at) {
  return (at - skip_back(text, at, [](char c) { return c == '\\'; })) % 2 == 1;
}

// The escape that a cut before `at` would divide.
std::optional<ByteRange> escape_across(std::string_view text, std::size_t at) {
  constexpr std::size_t kUnicodeLength = 6;
  for (std::size_t back = 1; back < kUnicodeLength && back <= at; ++back) {
    const std::size_t begin = at - back;
    if (text[begin] != '\\') continue;
    const char letter = peek(text, begin + 1);
    if (!is_json_escape_letter(letter) || is_escaped(text, begin)) return std::nullopt;
    const std::size_t end = letter == 'u' ? skip(text.substr(0, begin + kUnicodeLength), begin + 2, is_hex) : begin + 2;
    return end > at ? std::optional(ByteRange{begin, end}) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

ByteRange whole_escapes(std::string_view text, ByteRange range) {
  if (const auto escape = escape_across(text, range.begin)) range.begin = escape->begin;
  if (const auto escape = escape_across(text, range.end)) range.end = escape->end;
  return range;
}

ByteRange within_string(std::string_view text, ByteRange range) {
  const std::string_view head = text.substr(0, range.end);
  for (std::size_t quote = head.find('"', range.begin); quote != kNowhere; quote = head.find('"', quote + 1)) {
    if (!is_escaped(text, quote) && is_one_of(peek(text, skip(text, quote + 1, is_blank)), ",:]}\r\n")) {
      return {range.begin, quote};
    }
  }
  return range;
}

}  // namespace glovebox::scrubber
