// Bytes to text and back.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace glovebox {

std::string to_hex(std::string_view bytes);
void append_hex(std::string& out, std::string_view bytes);
std::optional<std::string> from_hex(std::string_view hex);

std::string to_base64(std::string_view bytes);
// Takes the standard and URL alphabets, with or without padding and line breaks.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace glovebox
