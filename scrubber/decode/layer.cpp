#include "scrubber/decode/layer.h"

#include <algorithm>

namespace glovebox::scrubber {

void Layer::append(std::string_view bytes, ByteRange source, Ratio ratio) {
  if (bytes.empty()) return;
  stretches_.push_back({{bytes_.size(), bytes_.size() + bytes.size()}, source, ratio});
  bytes_ += bytes;
}

void Layer::copy(std::string_view source_text, ByteRange source) {
  append(source_text.substr(source.begin, source.end - source.begin), source, {});
}

const Layer::Stretch& Layer::stretch_at(std::size_t offset) const {
  return *std::ranges::upper_bound(stretches_, offset, {}, [](const Stretch& each) { return each.decoded.end; });
}

ByteRange Layer::source_of(ByteRange range) const {
  const Stretch& first = stretch_at(range.begin);
  const Stretch& last = stretch_at(range.end - 1);
  ByteRange source{first.source.begin + (range.begin - first.decoded.begin) * first.ratio.source / first.ratio.decoded,
                   last.source.end};
  if (range.end < last.decoded.end) {
    const std::size_t scaled = (range.end - last.decoded.begin) * last.ratio.source;
    source.end = last.source.begin + (scaled + last.ratio.decoded - 1) / last.ratio.decoded;
  }
  return through_ != nullptr ? through_->source_of(source) : source;
}

}  // namespace glovebox::scrubber
