// Divides text into passages, the units that are scanned each on its own. A passage is one line, or several where a
// secret could run on: a private key, wrapped base64 or hex, a known value with a newline in it. The division depends
// on the text alone, which is why the way in which a stream is split cannot change what is found.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace glovebox::scrubber {

class PassageDivider {
 public:
  // A passage goes on after any of `unfinished_values`, which must outlive the divider.
  explicit PassageDivider(std::span<const std::string> unfinished_values) : unfinished_values_(unfinished_values) {}

  // Takes each line in turn, and says whether it is the last of its passage. `text` ends with the line's newline, and
  // the line starts at `line_begin`. Only the end of a long line is read.
  bool ends_passage(std::string_view text, std::size_t line_begin);

 private:
  bool is_inside_key(std::string_view line);
  bool is_inside_wrapping(std::string_view line);

  std::span<const std::string> unfinished_values_;
  int key_patience_ = 0;       // how many more lines an open key may go without a line of its body
  int wrapping_patience_ = 0;  // how many more short lines of digits may come before an END line
};

}  // namespace glovebox::scrubber
