// Tests sixteen bytes at once, for the passes that read all of the input.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace glovebox::scrubber {

inline constexpr std::size_t kBlockSize = 16;

// Operators act on each byte, and a comparison gives all ones or all zeros in each.
using Block = unsigned char __attribute__((vector_size(kBlockSize)));

inline Block load_block(const char* bytes) {
  Block block;
  std::memcpy(&block, bytes, kBlockSize);
  return block;
}

// A bit for each byte of a comparison, the first byte lowest.
template <typename Comparison>
std::uint64_t bits_of(Comparison comparison) {
#ifdef __SSE2__
  return static_cast<std::uint64_t>(_mm_movemask_epi8(std::bit_cast<__m128i>(comparison)));
#else
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < kBlockSize; ++i) bits |= std::uint64_t{comparison[i] != 0} << i;
  return bits;
#endif
}

// As `is_base64`.
inline std::uint64_t base64_bits(const char* bytes) {
  const Block c = load_block(bytes);
  return bits_of(((c | 0x20) - 'a' < 26) | (c - '/' < 11) | (c == '+') | (c == '-') | (c == '_'));
}

// Calls `visit` with each offset, from `from` on, at which `wanted` stands.
template <typename Visit>
void for_each_byte(std::string_view text, std::size_t from, char wanted, Visit visit) {
  for (; from + 4 * kBlockSize <= text.size(); from += 4 * kBlockSize) {
    std::uint64_t places = 0;
#pragma GCC unroll 4
    for (std::size_t at = 0; at < 4 * kBlockSize; at += kBlockSize) {
      places |= bits_of(load_block(text.data() + from + at) == static_cast<unsigned char>(wanted)) << at;
    }
    for (; places != 0; places &= places - 1) visit(from + static_cast<std::size_t>(std::countr_zero(places)));
  }
  for (; from < text.size(); ++from) {
    if (text[from] == wanted) visit(from);
  }
}

}  // namespace glovebox::scrubber
