#include "pipeline/budget.h"

#include <algorithm>

#include "core/text.h"

namespace glovebox::pipeline {

std::size_t json_size(std::string_view bytes) {
  std::size_t size = 0;
  for (const unsigned char c : repair_utf8(bytes)) {
    const bool short_escape = c == '"' || c == '\\' || c == '\n' || c == '\r' || c == '\t' || c == '\b' || c == '\f';
    size += short_escape ? 2 : c < 0x20 ? 6 : 1;
  }
  return size;
}

std::size_t inline_size(std::string_view content) {
  return is_plain_text(content) ? json_size(content) : (content.size() + 2) / 3 * 4;
}

Fitted fit(const Excerpt& stream, std::size_t room) {
  std::size_t max_bytes = std::min(room, stream.capacity());
  while (true) {
    Scrubbed text = stream.text(max_bytes);
    const std::size_t size = json_size(text.bytes());
    if (size <= room) return {std::move(text), stream.total_bytes() > max_bytes};
    max_bytes = std::min(text.size() * room / size, text.size() * 15 / 16);
  }
}

}  // namespace glovebox::pipeline
