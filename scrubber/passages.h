// Divides text into passages, the units that are scanned each on its own. A passage is one line, or several where a
// secret could run on: a private key, wrapped base64 or hex, a known value with a newline in it. The division depends
// on the text alone, which is why the way in which a stream is split cannot change what is found.
#pragma once

#include <cstddef>
#include <string_view>

#include "scrubber/sources.h"

namespace glovebox::scrubber {

class PassageDivider {
 public:
  // `sources` must outlive it.
  explicit PassageDivider(const Sources& sources) : sources_(&sources) {}

  // Takes each line in turn, and says whether it is the last of its passage. `text` ends with the line's newline, and
  // the line starts at `line_begin`. Only the end of a long line is read.
  bool ends_passage(std::string_view text, std::size_t line_begin);

 private:
  bool is_inside_key(std::string_view line);
  bool is_inside_wrapping(std::string_view line);

  const Sources* sources_;
  int key_patience_ = 0;       // how many more lines an open key may go without a line of its body
  int wrapping_patience_ = 0;  // how many more short lines of digits may come before an END line
};

}  // namespace glovebox::scrubber
