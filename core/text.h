// Small operations on text that may not be valid UTF-8.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace glovebox {

// A half-open range of bytes.
struct ByteRange {
  std::size_t begin = 0;
  std::size_t end = 0;
  bool operator==(const ByteRange&) const = default;
};

bool is_utf8(std::string_view bytes);

// UTF-8 with no control characters other than tabs and line ends.
bool is_plain_text(std::string_view bytes);

// Replaces each byte that is not part of a valid sequence with U+FFFD. Nothing is deleted, so nothing is joined.
std::string repair_utf8(std::string_view bytes);

// The longest start or end of `text` within `max_bytes` that does not split a character.
std::string_view utf8_head(std::string_view text, std::size_t max_bytes);
std::string_view utf8_tail(std::string_view text, std::size_t max_bytes);

// Spells out whatever would command a terminal or reorder its text. Newlines and tabs stay if `keep_layout`.
std::string for_terminal(std::string_view bytes, bool keep_layout);

std::string_view trim(std::string_view text);
std::string_view without_bom(std::string_view text);
std::string lower_ascii(std::string_view text);

}  // namespace glovebox
