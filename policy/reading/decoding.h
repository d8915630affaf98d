// The encodings that code hides behind. Each gives nothing for input that is not in its encoding.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace glovebox::policy::reading {

// `encoding` is as a program would name it: base64, base32, hex, zlib, gzip, rot13 or url.
std::optional<std::string> decode(std::string_view encoding, std::string_view text);

struct Unescaped {
  std::string text;
  bool disguised = false;  // it spells plain letters as numbers
};

// Backslash escapes, as the three languages share them.
Unescaped unescape(std::string_view text);

std::optional<std::int64_t> to_integer(std::string_view text);
// Below 256, a single byte: strings and bytes are not told apart.
void append_character(std::string& out, std::int64_t code);

// Python reads mathematical and full-width letters in a name as the plain ones.
std::string plain_letters(std::string_view name);

}  // namespace glovebox::policy::reading
