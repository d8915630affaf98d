// Turns a stream of bytes into the same with markers in place of its secrets. Whole texts take this path too.
//
// It holds bytes until their passage ends. A passage longer than the window is scanned in overlapping windows, whose
// places are counted from the start of the passage and so are the same however the bytes arrive.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "scrubber/passages.h"
#include "scrubber/scanner.h"

namespace glovebox::scrubber {

inline constexpr std::size_t kWindow = std::size_t{256} << 10;
// A secret up to this long, as encoded and with its context, lies whole in some window.
inline constexpr std::size_t kOverlap = std::size_t{32} << 10;

// Offsets count from the start of the stream.
struct Redaction {
  const Find& find;
  ByteRange input;
  ByteRange output;      // the marker; empty where a secret goes on from the window before
  std::size_t line = 0;  // on which the secret starts, from 1
};

// For one thread at a time. Once a call has thrown, it must not be used again.
class Rewriter {
 public:
  using Observer = std::function<void(const Redaction&)>;

  // `sources` must outlive it.
  Rewriter(const Sources& sources, Observer observer);

  // Both append to `out` whatever is settled.
  void write(std::string_view bytes, std::string& out);
  void finish(std::string& out);

 private:
  void release_passages(std::string& out);
  void release_window(std::string& out);
  void release(std::size_t up_to, std::string& out);
  void copy(std::size_t up_to, std::string& out);
  void drop(std::size_t count);

  Scanner scanner_;
  PassageDivider divider_;
  Observer observer_;

  std::string earlier_;  // the end of what was dropped
  std::string held_;
  // These count from the start of `held_`.
  std::vector<std::size_t> ends_;
  std::size_t released_ = 0;  // earlier bytes are held only as context

  std::size_t dropped_ = 0;
  std::size_t written_ = 0;
  bool after_marker_ = false;
  const Matcher* cut_short_ = nullptr;  // the rule of a secret that ran to the end of the last window
};

}  // namespace glovebox::scrubber
