#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace glovebox::cli {

struct Address {
  std::string host;
  int port = 0;

  [[nodiscard]] bool is_loopback() const;
};

// HOST:PORT, [HOST]:PORT, or a port on loopback.
std::optional<Address> parse_address(std::string_view text);

}  // namespace glovebox::cli
