// A marker in place of a JSON number needs quotes, or the document would no longer parse.
#pragma once

#include <cstddef>
#include <string_view>

#include "core/text.h"

namespace glovebox::scrubber {

// Judges by the number's own line, so the answer is the same however a stream is split. Linear over all calls.
class BareNumbers {
 public:
  explicit BareNumbers(std::string_view text) : text_(text) {}

  // Whether `range` is a whole number that stands as a JSON value. Ranges come from left to right.
  bool is_one(ByteRange range);

 private:
  void read_up_to(std::size_t end);

  std::string_view text_;
  std::size_t read_ = 0;
  bool in_string_ = false;
  std::size_t open_lists_ = 0;
};

}  // namespace glovebox::scrubber
