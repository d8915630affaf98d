#include "scrubber/decode/radix.h"

#include <cstdint>

#include "scrubber/characters.h"
#include "scrubber/decode/runs.h"
#include "scrubber/decode/wrapping.h"

namespace glovebox::scrubber {
namespace {

// So many bytes of ASCII in a row make a stretch worth reading.
constexpr std::size_t kShortestText = 12;

// Ordered, so that a group is as good as its worst byte.
enum class Content : std::uint8_t { kNotDigits, kBinary, kNotAscii, kAscii };

constexpr auto kContentOfByte = [] {
  std::array<Content, 256> table{};
  for (std::size_t byte = 0; byte < table.size(); ++byte) {
    const char c = static_cast<char>(byte);
    // NUL and ESC count as text, for UTF-16 and colour codes.
    const bool text = !is_control(c) || is_space(c) || c == '\0' || c == '\x1b';
    table[byte] = byte >= 0x80 ? Content::kNotAscii : text ? Content::kAscii : Content::kBinary;
  }
  return table;
}();

// An encoding in which a group of `kDigits` stands for `kBytes`.
template <const DigitTable& kTable, std::size_t kDigits, std::size_t kBytes>
class Radix {
 public:
  static void decode_run(std::string_view text, ByteRange run, const Layer* through, const LayerVisitor& visit) {
    for (std::size_t alignment = 0; alignment < kDigits; ++alignment) {
      const ByteRange bounds{run.begin + alignment, run.end};
      // A stretch long enough to matter cannot lie between two probes.
      for (std::size_t probe = bounds.begin + kProbeStep - kDigits; probe + kDigits <= run.end; probe += kProbeStep) {
        if (content_at(text, probe) != Content::kAscii) continue;
        const ByteRange ascii = widen(text, {probe, probe + kDigits}, bounds, Content::kAscii);
        if (ascii.end - ascii.begin < kProbeStep) continue;
        const ByteRange stretch = widen(text, ascii, bounds, Content::kNotAscii);
        // The group on each side may hold the first or last bytes of the text.
        const std::size_t begin = stretch.begin - std::min(kBytes > 1 ? kDigits : 0, stretch.begin - bounds.begin);
        visit(decode(text, {begin, std::min(stretch.end + kDigits, run.end)}, through));
        probe = stretch.end;
      }
    }
  }

  static bool is_all_text(std::string_view digits) {
    for (std::size_t at = 0; at < kDigits; ++at) {
      if (widen(digits, {at, at}, {at, digits.size()}, Content::kAscii).end + kDigits > digits.size()) return true;
    }
    return false;
  }

 private:
  static constexpr std::size_t kBits = kBytes * 8 / kDigits;
  static constexpr std::size_t kProbeStep = kShortestText / kBytes * kDigits;

  static Content content_at(std::string_view text, std::size_t at) {
    std::uint32_t group = 0;
    for (const char c : std::string_view(text.data() + at, kDigits)) {
      const std::uint8_t digit = kTable[static_cast<unsigned char>(c)];
      if (digit == kNoDigit) return Content::kNotDigits;
      group = group << kBits | digit;
    }
    Content worst = Content::kAscii;
    for (std::size_t i = 0; i < kBytes; ++i) worst = std::min(worst, kContentOfByte[(group >> (8 * i)) & 0xff]);
    return worst;
  }

  static ByteRange widen(std::string_view text, ByteRange range, ByteRange bounds, Content least) {
    while (range.begin >= bounds.begin + kDigits && content_at(text, range.begin - kDigits) >= least) {
      range.begin -= kDigits;
    }
    while (range.end + kDigits <= bounds.end && content_at(text, range.end) >= least) range.end += kDigits;
    return range;
  }

  static Layer decode(std::string_view text, ByteRange digits, const Layer* through) {
    std::string bytes;
    bytes.reserve((digits.end - digits.begin) * kBytes / kDigits);
    std::uint32_t pending = 0;
    std::size_t bits = 0;
    std::size_t at = digits.begin;
    for (; at < digits.end; ++at) {
      const std::uint8_t digit = kTable[static_cast<unsigned char>(text[at])];
      if (digit == kNoDigit) break;
      pending = pending << kBits | digit;
      bits += kBits;
      if (bits < 8) continue;
      bits -= 8;
      bytes += static_cast<char>(pending >> bits);
    }
    while (kBytes > 1 && (at - digits.begin) % kDigits != 0 && peek(text, at) == '=') ++at;
    Layer layer(through);
    layer.append(bytes, {digits.begin, at}, {kDigits, kBytes});
    return layer;
  }
};

using Base64 = Radix<kBase64Digits, 4, 3>;
using Hex = Radix<kHexDigits, 2, 1>;

void decode_runs(std::string_view text, std::span<const ByteRange> runs, const Layer* through,
                 const LayerVisitor& visit) {
  for (const ByteRange& run : runs) {
    if (run.end - run.begin < kShortestRun) continue;
    Base64::decode_run(text, run, through, visit);
    Hex::decode_run(text, run, through, visit);
  }
}

}  // namespace

void decode_radix(std::string_view passage, std::span<const ByteRange> runs, const LayerVisitor& visit) {
  // Lines that look wrapped may be separate values, so they are read both apart and joined.
  decode_runs(passage, runs, nullptr, visit);
  if (const auto joined = unwrap(passage)) decode_runs(joined->bytes(), find_runs(joined->bytes()), &*joined, visit);
}

bool encodes_text(std::string_view digits) { return Base64::is_all_text(digits) || Hex::is_all_text(digits); }

}  // namespace glovebox::scrubber
