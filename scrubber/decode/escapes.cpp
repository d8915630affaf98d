#include "scrubber/decode/escapes.h"

#include <cstdint>
#include <optional>

#include "core/names.h"
#include "scrubber/characters.h"
#include "scrubber/decode/blocks.h"

namespace glovebox::scrubber {
namespace {

constexpr char kEscape = '\x1b';

// The first `length` bytes of some text mean `bytes`. A length of 0 says that they are no escape.
struct Reading {
  std::size_t length = 0;
  std::string bytes;
};

std::optional<std::uint32_t> number_at(std::string_view text, std::size_t at, std::size_t digits, unsigned base = 16) {
  std::uint32_t value = 0;
  for (std::size_t i = at; i < at + digits; ++i) {
    const unsigned digit = kHexDigits[static_cast<unsigned char>(peek(text, i))];
    if (digit >= base) return std::nullopt;
    value = value * base + digit;
  }
  return value;
}

Reading one_byte(std::size_t length, std::optional<std::uint32_t> value) {
  return value ? Reading{length, std::string(1, static_cast<char>(*value))} : Reading{};
}

std::string utf8_of(std::uint32_t code) {
  if (code < 0x80) return {static_cast<char>(code)};
  const int trailing = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  std::string bytes(1, static_cast<char>((0xff80U >> trailing) | (code >> (6 * trailing))));
  for (int i = trailing - 1; i >= 0; --i) bytes += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3f));
  return bytes;
}

Reading read_unicode(std::string_view text) {
  const auto high = number_at(text, 2, 4);
  if (!high) return {};
  if (*high >> 10 == 0x36 && text.substr(6).starts_with("\\u")) {
    const auto low = number_at(text, 8, 4);
    if (low && *low >> 10 == 0x37) return {12, utf8_of(0x10000 + ((*high & 0x3ff) << 10) + (*low & 0x3ff))};
  }
  return {6, utf8_of(*high)};
}

Reading read_backslash(std::string_view text) {
  constexpr std::string_view kLetters = "nrtbfe\\/\"'";
  constexpr std::string_view kMeanings = "\n\r\t\b\f\x1b\\/\"'";
  const char next = peek(text, 1);
  if (const std::size_t place = kLetters.find(next); place != kNowhere) return {2, {kMeanings[place]}};
  if (next == 'u') return read_unicode(text);
  if (next == 'x') return one_byte(4, number_at(text, 2, 2));
  if (next == 'U') {
    const auto code = number_at(text, 2, 8);
    return code && *code <= 0x10ffff ? Reading{10, utf8_of(*code)} : Reading{};
  }
  return one_byte(4, number_at(text, 1, 3, 8));
}

Reading read_entity(std::string_view text) {
  constexpr std::size_t kLongestEntity = 10;
  const std::size_t end = skip(text.substr(0, kLongestEntity), peek(text, 1) == '#' ? 2 : 1, is_alnum);
  if (peek(text, end) != ';') return {};
  const std::string_view name = text.substr(1, end - 1);
  constexpr auto kEntities = names("amp", "lt", "gt", "quot", "apos");
  if (const auto* known = std::ranges::find(kEntities, name); known != kEntities.end()) {
    return {end + 1, {"&<>\"'"[known - kEntities.begin()]}};
  }
  const std::size_t first = (peek(text, 2) | 0x20) == 'x' ? 3 : 2;
  const auto code =
      name.starts_with('#') && end > first ? number_at(text, first, end - first, first == 3 ? 16 : 10) : std::nullopt;
  return code && *code <= 0x10ffff ? Reading{end + 1, utf8_of(*code)} : Reading{};
}

// A control sequence such as ESC [ 1 ; 31 m, or the choice of character set with which `tput sgr0` starts.
std::size_t colour_code_length(std::string_view text) {
  if (peek(text, 1) == '(') return is_alnum(peek(text, 2)) ? 3 : 0;
  if (peek(text, 1) != '[') return 0;
  const std::size_t last = skip(text, 2, [](char c) { return is_digit(c) || is_one_of(c, ";:?"); });
  return is_letter(peek(text, last)) ? last + 1 : 0;
}

// ASCII in UTF-16 or UTF-32, of either byte order, is ASCII with NULs between. A lone NUL is a separator, and stays.
bool is_wide_padding(std::string_view text, std::size_t at) {
  return peek(text, at + 2) == '\0' || peek(text, at - 2) == '\0' || peek(text, at + 1) == '\0' ||
         peek(text, at - 1) == '\0';
}

Reading read(std::string_view text, std::size_t at, std::string_view colour_code) {
  const std::string_view rest = text.substr(at);
  switch (rest.front()) {
    case '\\':
      return read_backslash(rest);
    case '%':
      return one_byte(3, number_at(rest, 1, 2));
    case '&':
      return read_entity(rest);
    case kEscape:
      return {colour_code_length(rest), std::string(colour_code)};
    default:
      return {is_wide_padding(text, at) ? skip(rest, 0, [](char c) { return c == '\0'; }) : 0, {}};
  }
}

std::size_t next_lead(std::string_view text, std::size_t from) {
  for (; from + kBlockSize <= text.size(); from += kBlockSize) {
    const Block c = load_block(text.data() + from);
    const std::uint64_t starts = bits_of((c == '\\') | (c - '%' < 2) | (c == kEscape) | (c == 0));
    static_assert('%' + 1 == '&');
    if (starts != 0) return from + static_cast<std::size_t>(std::countr_zero(starts));
  }
  from = skip(text, from, [](char c) { return !is_one_of(c, "\\%&\x1b") && c != 0; });
  return from < text.size() ? from : kNowhere;
}

Layer unescape_with(std::string_view text, std::string_view colour_code) {
  Layer layer;
  std::size_t copied = 0;
  for (std::size_t at = next_lead(text, 0); at != kNowhere; at = next_lead(text, std::max(at + 1, copied))) {
    const Reading reading = read(text, at, colour_code);
    if (reading.length == 0) continue;
    layer.copy(text, {copied, at});
    copied = at + reading.length;
    layer.append(reading.bytes, {at, copied}, {reading.length, reading.bytes.size()});
  }
  layer.copy(text, {copied, text.size()});
  return layer;
}

}  // namespace

std::size_t next_escape(std::string_view text, std::size_t from) {
  std::size_t at = next_lead(text, from);
  while (at != kNowhere && text[at] != kEscape && text[at] != 0 && read(text, at, "").length == 0)
    at = next_lead(text, at + 1);
  return at;
}

void decode_escapes(std::string_view passage, const LayerVisitor& visit) {
  const Layer joined = unescape(passage);
  if (joined.bytes().size() == passage.size()) return;  // every escape is longer than its meaning
  visit(joined);
  // A colour code may lie inside a token, or be all that parts it from the word before.
  if (!contains(passage, {&kEscape, 1})) return;
  const Layer parted = unescape_with(passage, " ");
  if (parted.bytes().size() != joined.bytes().size()) visit(parted);
}

Layer unescape(std::string_view text) { return unescape_with(text, ""); }

}  // namespace glovebox::scrubber
