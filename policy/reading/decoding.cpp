#include "policy/reading/decoding.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "core/encoding.h"
#include "core/text.h"
#include "policy/reading/value.h"

namespace glovebox::policy::reading {
namespace {

// Reads at most `most` digits off the front of `text`.
std::optional<std::int64_t> take_digits(std::string_view& text, std::size_t most, int base) {
  std::uint32_t number = 0;
  const std::string_view digits = text.substr(0, most);
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return number;
}

// Stops just past the size of a script, so that the parser refuses a bomb.
std::optional<std::string> inflated(std::string_view bytes, int window_bits) {
  z_stream stream{};
  if (inflateInit2(&stream, window_bits) != Z_OK) return std::nullopt;
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream.avail_in = static_cast<uInt>(bytes.size());
  std::string out;
  std::array<char, 4096> block;
  int status = Z_OK;
  while (status == Z_OK && out.size() <= kMaxScriptBytes) {
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = block.size();
    status = inflate(&stream, Z_NO_FLUSH);
    out.append(block.data(), block.size() - stream.avail_out);
  }
  inflateEnd(&stream);
  if (status != Z_OK && status != Z_STREAM_END) return std::nullopt;
  return out;
}

std::optional<std::string> from_base32(std::string_view text) {
  constexpr std::string_view kAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
  std::string out;
  unsigned bits = 0;
  unsigned count = 0;
  for (const char c : text.substr(0, text.find('='))) {
    const std::size_t digit = kAlphabet.find(c);
    if (digit == std::string_view::npos) return std::nullopt;
    bits = bits << 5U | static_cast<unsigned>(digit);
    count += 5;
    if (count < 8) continue;
    count -= 8;
    out += static_cast<char>(bits >> count);
  }
  return out;
}

std::string rot13(std::string_view text) {
  std::string out(text);
  for (char& c : out) {
    if (c >= 'a' && c <= 'z') c = static_cast<char>('a' + (c - 'a' + 13) % 26);
    if (c >= 'A' && c <= 'Z') c = static_cast<char>('A' + (c - 'A' + 13) % 26);
  }
  return out;
}

std::string from_percent(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const char c = text.front();
    text.remove_prefix(1);
    out += static_cast<char>(c == '%' ? take_digits(text, 2, 16).value_or(c) : c);
  }
  return out;
}

// `text` starts after the backslash.
std::optional<std::int64_t> take_numeric_escape(std::string_view& text) {
  const char kind = text.front();
  if (kind != 'x' && kind != 'u' && kind != 'U') return take_digits(text, 3, 8);
  std::string_view rest = text.substr(1);
  const bool braced = rest.starts_with('{');
  rest.remove_prefix(braced ? 1 : 0);
  const std::optional<std::int64_t> code = take_digits(rest, braced || kind == 'U' ? 8 : (kind == 'x' ? 2 : 4), 16);
  if (code) text = rest.substr(braced && !rest.empty() ? 1 : 0);
  return code;
}

}  // namespace

std::optional<std::string> decode(std::string_view encoding, std::string_view text) {
  if (among(encoding, "base64 base64url base_64 base64_codec")) return from_base64(trim(text));
  if (encoding == "base32") return from_base32(trim(text));
  if (among(encoding, "hex hex_codec")) return from_hex(lower_ascii(trim(text)));
  if (among(encoding, "rot13 rot_13 rot-13")) return rot13(text);
  if (encoding == "url") return from_percent(text);
  if (!among(encoding, "zlib zlib_codec gzip")) return std::nullopt;
  constexpr int kEitherHeader = 32;
  std::optional<std::string> out = inflated(text, MAX_WBITS + kEitherHeader);
  return out ? out : inflated(text, -MAX_WBITS);
}

Unescaped unescape(std::string_view text) {
  constexpr std::string_view kLetters = "nrt\\'\"`";
  constexpr std::string_view kMeanings = "\n\r\t\\'\"`";
  Unescaped out;
  std::size_t spelt_letters = 0;
  while (!text.empty()) {
    const char c = text.front();
    text.remove_prefix(1);
    if (c != '\\' || text.empty()) {
      out.text += c;
      continue;
    }
    if (const std::optional<std::int64_t> code = take_numeric_escape(text)) {
      append_character(out.text, *code);
      if (*code < 0x80 && std::isalpha(static_cast<int>(*code)) != 0) ++spelt_letters;
    } else if (const std::size_t known = kLetters.find(text.front()); known != std::string_view::npos) {
      out.text += kMeanings[known];
      text.remove_prefix(1);
    } else if (text.front() == '\n') {
      text.remove_prefix(1);
    } else {
      out.text += c;
    }
  }
  out.disguised = spelt_letters >= 2;
  return out;
}

std::optional<std::int64_t> to_integer(std::string_view text) {
  int base = 10;
  if (text.starts_with("0x") || text.starts_with("0X")) base = 16;
  if (text.starts_with("0o")) base = 8;
  if (text.starts_with("0b")) base = 2;
  text.remove_prefix(base == 10 ? 0 : 2);
  const std::optional<std::int64_t> number = take_digits(text, text.size(), base);
  return text.empty() ? number : std::nullopt;
}

void append_character(std::string& out, std::int64_t code) { out += code < 256 ? static_cast<char>(code) : '?'; }

std::string plain_letters(std::string_view name) {
  constexpr std::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  std::string out;
  while (!name.empty()) {
    const auto lead = static_cast<unsigned char>(name.front());
    const std::string_view bytes = name.substr(0, lead >= 0xF0 ? 4 : (lead >= 0xE0 ? 3 : 1));
    name.remove_prefix(bytes.size());
    unsigned code = lead & 0x0FU;
    for (const char c : bytes.substr(1)) code = code << 6U | (static_cast<unsigned char>(c) & 0x3FU);
    if (code >= 0x1D400 && code <= 0x1D6A3) {
      out += kLetters[(code - 0x1D400) % kLetters.size()];
    } else if (code >= 0xFF01 && code <= 0xFF5E) {
      out += static_cast<char>(code - 0xFF01 + '!');
    } else {
      out += bytes;
    }
  }
  return out;
}

}  // namespace glovebox::policy::reading
