#include "scrubber/decode/runs.h"

#include <array>
#include <bit>

#include "scrubber/characters.h"
#include "scrubber/decode/blocks.h"

namespace glovebox::scrubber {
namespace {

constexpr std::size_t kSpan = 4 * kBlockSize;
static_assert(kShortestValueRun == kBlockSize);

std::uint64_t digit_bits(const char* span) {
  return base64_bits(span) | base64_bits(span + kBlockSize) << kBlockSize |
         base64_bits(span + 2 * kBlockSize) << 2 * kBlockSize | base64_bits(span + 3 * kBlockSize) << 3 * kBlockSize;
}

bool is_spelled_like_a_name(std::string_view run) {
  if (run.size() > kSpan) return false;
  std::uint64_t small = 0;
  std::uint64_t capitals = 0;
  for (std::size_t next = 0; next < run.size(); next += kBlockSize) {
    const std::size_t at = std::min(next, run.size() - kBlockSize);
    const Block c = load_block(run.data() + at);
    if (bits_of(c - '0' < 10) != 0) return false;
    small |= bits_of(c - 'a' < 26) << at;
    capitals |= bits_of(c - 'A' < 26) << at;
  }
  return small == 0 || (capitals & ~(small >> 1 & small >> 2)) == 0;
}

}  // namespace

std::vector<ByteRange> find_runs(std::string_view text) {
  std::vector<ByteRange> runs;
  const auto offer = [&](std::size_t begin, std::size_t end) {
    if (!is_spelled_like_a_name(text.substr(begin, end - begin))) runs.push_back({begin, end});
  };
  std::size_t open = 0;  // digits just before the span
  for (std::size_t at = 0; at <= text.size(); at += kSpan) {
    std::uint64_t digits = 0;
    if (at + kSpan <= text.size()) {
      digits = digit_bits(text.data() + at);
    } else {
      std::array<char, kSpan> padded{};
      text.copy(padded.data(), kSpan, at);
      digits = digit_bits(padded.data());
    }
    if (digits == ~std::uint64_t{0}) {
      open += kSpan;
      continue;
    }
    const auto first = static_cast<std::size_t>(std::countr_one(digits));
    if (open + first >= kShortestValueRun) offer(at - open, at + first);
    open = static_cast<std::size_t>(std::countl_one(digits));

    // What is left lies wholly inside the span.
    digits &= (digits + 1) & ~std::uint64_t{0} >> open;
    std::uint64_t starts = digits & digits >> 1;
    starts &= starts >> 2;
    starts &= starts >> 4;
    starts &= starts >> 8;
    while (starts != 0) {
      const int begin = std::countr_zero(starts);
      const int end = begin + std::countr_one(digits >> begin);
      offer(at + static_cast<std::size_t>(begin), at + static_cast<std::size_t>(end));
      starts &= ~std::uint64_t{0} << end;
    }
  }
  return runs;
}

}  // namespace glovebox::scrubber
