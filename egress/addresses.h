// IP addresses, and which of them a job may be connected to. Nothing here touches the network.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/error.h"

namespace glovebox::egress {

struct Address {
  std::array<std::uint8_t, 16> bytes{};  // IPv4 in its mapped form, so that no address has two

  // Takes a dotted quad or IPv6, and none of the old forms such as `127.1`.
  static std::optional<Address> parse(std::string_view text);
  static Address from_ipv4(std::span<const std::uint8_t, 4> four);

  [[nodiscard]] bool is_ipv4() const;
  [[nodiscard]] std::string text() const;
  bool operator==(const Address&) const = default;
};

struct Range {
  Address first;
  int bits = 128;

  // One address, or one with a prefix length.
  static Expected<Range> parse(std::string_view text);

  [[nodiscard]] bool contains(const Address& address) const;
};

// True of a public address, and of one in a `listed` range. A cloud's metadata address has to be listed by itself.
bool may_reach(const Address& address, std::span<const Range> listed);

}  // namespace glovebox::egress
