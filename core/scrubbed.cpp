#include "core/scrubbed.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"

namespace glovebox {
namespace {

std::string gap_notice(std::uint64_t bytes) { return fmt::format("\n[... {} bytes cut ...]\n", bytes); }

}  // namespace

Scrubbed Scrubbed::head(std::size_t max_bytes) const { return Scrubbed(std::string(utf8_head(bytes_, max_bytes))); }

void Excerpt::append(const Scrubbed& piece) {
  const std::string_view bytes = piece.bytes();
  total_ += bytes.size();
  head_ += bytes.substr(0, capacity_ - head_.size());
  tail_ += bytes.substr(bytes.size() - std::min(bytes.size(), capacity_));
  if (tail_.size() > 2 * capacity_) tail_.erase(0, tail_.size() - capacity_);
}

Scrubbed Excerpt::text(std::size_t max_bytes) const {
  max_bytes = std::min(max_bytes, capacity_);
  if (total_ <= max_bytes) return Scrubbed(head_);

  const std::size_t longest_notice = gap_notice(total_).size();
  if (max_bytes < longest_notice) return {};
  const std::size_t room = max_bytes - longest_notice;
  const std::string_view head = utf8_head(head_, room / 2);
  const std::string_view tail = utf8_tail(tail_, room - head.size());
  return Scrubbed(fmt::format("{}{}{}", head, gap_notice(total_ - head.size() - tail.size()), tail));
}

}  // namespace glovebox
