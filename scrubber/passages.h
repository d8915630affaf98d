// Divides text into passages, the units that are scanned each on its own. A passage is one line, or several where a
// secret could run on: a private key, wrapped base64 or hex, a known value with a newline in it. The division depends
// on the text alone, which is why the way in which a stream is split cannot change what is found.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "scrubber/sources.h"

namespace glovebox::scrubber {

struct Passage {
  std::string_view text;
  std::size_t begin = 0;     // in the text that it is part of
  std::string_view earlier;  // the end of what came before it

  [[nodiscard]] std::size_t end() const { return begin + text.size(); }
};

// A text and its division. It borrows both. For one thread at a time.
class Passages {
 public:
  // `ends` divides all of `text`, and `earlier` is what came before it.
  Passages(std::string_view text, std::span<const std::size_t> ends, std::string_view earlier = {});

  [[nodiscard]] std::string_view text() const { return text_; }

  // The one that holds the byte at `offset`.
  [[nodiscard]] Passage at(std::size_t offset) const;

 private:
  std::string_view text_;
  std::span<const std::size_t> ends_;
  mutable std::size_t last_ = 0;  // the passage last asked for
  std::size_t earlier_size_;
  std::string seam_;  // the end of what came before, and the start of the text
};

class PassageDivider {
 public:
  // `sources` must outlive it.
  explicit PassageDivider(const Sources& sources) : sources_(&sources) {}

  // Adds the end of each passage that ends in `text` after `from`. What lies before `from` it has been given before.
  void divide(std::string_view text, std::size_t from, std::vector<std::size_t>& ends);

  // Says that the next text lacks the first `count` bytes of the last.
  void drop(std::size_t count);

  [[nodiscard]] std::size_t newlines() const { return newlines_; }

 private:
  bool ends_passage(std::string_view text, std::size_t line_begin);
  bool is_inside_key(std::string_view line);
  bool is_inside_wrapping(std::string_view line);

  const Sources* sources_;
  std::size_t passage_begin_ = 0;
  std::size_t line_begin_ = 0;
  std::size_t newlines_ = 0;
  int key_patience_ = 0;       // how many more lines an open key may go without a line of its body
  int wrapping_patience_ = 0;  // how many more short lines of digits may come before an END line
};

}  // namespace glovebox::scrubber
