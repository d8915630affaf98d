// Integers as PostgreSQL's binary forms hold them. Private to this folder.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace glovebox::store {

template <std::size_t kBytes>
void append_big_endian(std::string& out, std::int64_t number) {
  std::array<char, kBytes> bytes{};
  for (std::size_t i = 0; i < kBytes; ++i) bytes[i] = static_cast<char>(number >> (8 * (kBytes - 1 - i)));
  out.append(bytes.data(), kBytes);
}

// A signed number of one to eight bytes.
inline std::int64_t read_big_endian(std::string_view bytes) {
  std::uint64_t number = (bytes.front() & 0x80) != 0 ? ~std::uint64_t{0} : 0;
  for (const unsigned char byte : bytes) number = number << 8 | byte;
  return static_cast<std::int64_t>(number);
}

}  // namespace glovebox::store
