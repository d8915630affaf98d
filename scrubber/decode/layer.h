// Decoded text that remembers where each byte came from.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.h"

namespace glovebox::scrubber {

// How many encodings, one inside another, are undone.
inline constexpr int kDeepestLayer = 5;

class Layer {
 public:
  // So many bytes of source for so many decoded.
  struct Ratio {
    std::size_t source = 1;
    std::size_t decoded = 1;
  };

  // `through` is a step between this layer and its source, and must outlive it.
  explicit Layer(const Layer* through = nullptr) : through_(through) {}

  // Adds the next bytes. Source that is never named here, such as a colour code, decodes to nothing.
  void append(std::string_view bytes, ByteRange source, Ratio ratio);
  void copy(std::string_view source_text, ByteRange source);

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

  // All the source that carries any bit of `range`, which is not empty.
  [[nodiscard]] ByteRange source_of(ByteRange range) const;

 private:
  struct Stretch {
    ByteRange decoded;
    ByteRange source;
    Ratio ratio;
  };
  [[nodiscard]] const Stretch& stretch_at(std::size_t offset) const;

  const Layer* through_;
  std::string bytes_;
  std::vector<Stretch> stretches_;
};

// A decoder shows it each reading of a passage or of a part of one. Together they are at most a few times its size.
using LayerVisitor = std::function<void(const Layer&)>;

}  // namespace glovebox::scrubber
