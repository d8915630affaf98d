#include "scrubber/rules/templates.h"

#include <charconv>
#include <cstdint>
#include <utility>

#include "core/crypto.h"
#include "scrubber/characters.h"

namespace glovebox::scrubber {
namespace {

constexpr std::string_view kUrl64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
constexpr std::pair<std::string_view, std::string_view> kAlphabets[] = {
    {"{upper:", kUrl64.substr(0, 26)},
    {"{lower:", kUrl64.substr(26, 26)},
    {"{digit:", kUrl64.substr(52, 10)},
    {"{lownum:", kUrl64.substr(26, 36)},
    {"{alnum:", kUrl64.substr(0, 62)},
    {"{url64:", kUrl64},
    {"{hex:", "0123456789abcdef"},
    {"{HEX:", "0123456789ABCDEF"},
    {"{base32:", "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"},
    {"{base64:", "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"},
};

// If `pattern` starts with a field, fills it and returns its length. Otherwise returns 0.
std::size_t fill_field(std::string_view pattern, std::string& text) {
  for (const auto& [opening, letters] : kAlphabets) {
    if (!pattern.starts_with(opening)) continue;
    const std::size_t close = skip(pattern, opening.size(), is_digit);
    std::uint16_t length = 0;
    const auto parsed = std::from_chars(pattern.data() + opening.size(), pattern.data() + close, length);
    if (parsed.ec != std::errc() || peek(pattern, close) != '}') return 0;
    for (std::string noise = text; length > 0; --length) {
      noise = sha256({noise});
      text += letters[static_cast<unsigned char>(noise[0]) % letters.size()];
    }
    return close + 1;
  }
  return 0;
}

}  // namespace

FilledTemplate fill_template(std::string_view pattern) {
  FilledTemplate filled;
  std::string& text = filled.text;
  while (!pattern.empty()) {
    const std::size_t used = fill_field(pattern, text);
    if (used == 0) text += pattern.front();
    pattern.remove_prefix(std::max<std::size_t>(used, 1));
  }
  const std::size_t open = text.find("<<");
  if (const std::size_t close = text.find(">>", open); close != kNowhere) {
    text.erase(close, 2).erase(open, 2);
    filled.secret = {open, close - 2};
  }
  return filled;
}

}  // namespace glovebox::scrubber
