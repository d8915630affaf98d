#include "scrubber/bare_numbers.h"

#include "scrubber/characters.h"

namespace glovebox::scrubber {

bool BareNumbers::is_one(ByteRange range) {
  const auto is_numeric = [](char c) { return is_digit(c) || c == '.'; };
  if (skip(text_.substr(0, range.end), range.begin, is_numeric) != range.end) return false;
  if (!is_one_of(peek(text_, skip(text_, range.end, is_blank)), ",]}\r\n")) return false;
  read_up_to(range.begin);
  if (in_string_) return false;

  const std::size_t gap = skip_back(text_, range.begin, is_blank);
  switch (peek(text_, gap - 1)) {
    case ':':
      return peek(text_, skip_back(text_, gap - 1, is_blank) - 1) == '"';
    case '[':
    case ',':
      return open_lists_ > 0;
    case '\n':
      return gap < range.begin;  // a member of an indented list
    default:
      return false;
  }
}

void BareNumbers::read_up_to(std::size_t end) {
  for (; read_ < end; ++read_) {
    const char c = text_[read_];
    if (c == '\n') {
      in_string_ = false;
      open_lists_ = 0;
    } else if (c == '"') {
      in_string_ = !in_string_;
    } else if (in_string_) {
      if (c == '\\' && peek(text_, read_ + 1) != '\n') ++read_;
    } else if (c == '[') {
      ++open_lists_;
    } else if (c == ']' && open_lists_ > 0) {
      --open_lists_;
    }
  }
}

}  // namespace glovebox::scrubber
