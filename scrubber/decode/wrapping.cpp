#include "scrubber/decode/wrapping.h"

#include <string>

#include "scrubber/characters.h"
#include "scrubber/decode/blocks.h"
#include "scrubber/decode/radix.h"

namespace glovebox::scrubber {
namespace {

constexpr std::size_t kWidestLine = 128;  // a wider one counts as this wide

constexpr std::size_t kLongestLead = 16;  // with the widest usual line, room for any marker

// The widths of xxd, PEM, OpenSSH and MIME.
constexpr bool is_usual_width(std::size_t width) { return width == 60 || width == 64 || width == 70 || width == 76; }

}  // namespace

std::size_t wrapped_width(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (line.size() < kShortestRun) return 0;
  // Asked of every line, and nearly always settled here.
  if (base64_bits(line.data() + line.size() - kBlockSize) != 0xffff) return 0;

  line = last_bytes(line, kWidestLine + kLongestLead);
  const std::string_view tail = last_bytes(line, kWidestLine);
  const std::string_view digits = tail.substr(skip_back(tail, tail.size(), is_base64));
  if (digits.size() < kShortestRun) return 0;
  if (encodes_text(last_bytes(digits, kShortestRun))) return digits.size();
  if (!is_usual_width(digits.size())) return 0;
  // What a marker leaves of a line has that width by chance, and would join lines that the first scrub kept apart.
  const std::string_view lead = line.substr(0, line.size() - digits.size());
  if (lead.ends_with(']') && contains(lead, "REDACTED:")) return 0;
  // A stream holds a wrapped line back, so SHA-256 digests and rows of dashes must not count.
  const bool binary = std::ranges::all_of(digits, is_hex) ? digits.size() != 64 : has_both_cases(digits);
  return binary ? digits.size() : 0;
}

std::optional<Layer> unwrap(std::string_view text) {
  Layer layer;
  std::size_t copied = 0;
  for (std::size_t newline = text.find('\n'); newline != kNowhere; newline = text.find('\n', newline + 1)) {
    const std::size_t next = skip(text, newline + 1, is_blank);
    if (!is_base64(peek(text, next))) continue;
    const std::size_t width = wrapped_width(text.substr(0, newline));
    if (width == 0) continue;
    const std::string_view digits = text.substr(next, skip(text, next, is_base64) - next);
    const std::size_t line_end = text[newline - 1] == '\r' ? newline - 1 : newline;
    // At an unusual width this may be one value on a line of its own, and the next line something else.
    const auto reads_on = [&] {
      return encodes_text(
          std::string(last_bytes(text.substr(0, line_end), kShortestRun)).append(digits.substr(0, kShortestRun)));
    };
    if (!is_usual_width(width) && digits.size() != width && !reads_on()) continue;
    layer.copy(text, {copied, line_end});
    copied = next;
  }
  if (copied == 0) return std::nullopt;
  layer.copy(text, {copied, text.size()});
  return layer;
}

}  // namespace glovebox::scrubber
