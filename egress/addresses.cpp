#include "egress/addresses.h"

#include <arpa/inet.h>

#include <algorithm>
#include <charconv>
#include <vector>

namespace glovebox::egress {
namespace {

constexpr int kIpv4Offset = 96;

std::vector<Range> ranges(std::initializer_list<std::string_view> texts) {
  std::vector<Range> parsed;
  for (const std::string_view text : texts) parsed.push_back(or_throw(Range::parse(text)));
  return parsed;
}

bool is_in(std::span<const Range> list, const Address& address) {
  return std::ranges::any_of(list, [&](const Range& range) { return range.contains(address); });
}

bool is_metadata(const Address& address) {
  static const auto kServices = ranges({"169.254.169.254", "169.254.170.2", "169.254.170.23", "100.100.100.200",
                                        "168.63.129.16", "192.0.0.192", "fd00:ec2::/32", "fd20:ce::254"});
  return is_in(kServices, address);
}

// IPv6 is public only within 2000::/3, and there not in the ranges for tunnels, which hide an IPv4 address.
bool is_public(const Address& address) {
  static const auto kPossible = ranges({"0.0.0.0/0", "2000::/3"});
  static const auto kSpecial =
      ranges({"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12",
              "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24",
              "203.0.113.0/24", "224.0.0.0/3", "2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20"});
  return is_in(kPossible, address) && !is_in(kSpecial, address);
}

// On an IPv6-only network, a gateway carries this prefix to the IPv4 address at its end.
Address past_nat64(const Address& address) {
  static const auto kTranslated = ranges({"64:ff9b::/96"});
  return is_in(kTranslated, address) ? Address::from_ipv4(std::span(address.bytes).last<4>()) : address;
}

}  // namespace

Address Address::from_ipv4(std::span<const std::uint8_t, 4> four) {
  return {{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, four[0], four[1], four[2], four[3]}};
}

std::optional<Address> Address::parse(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) return std::nullopt;
  const std::string terminated(text);
  Address address;
  if (::inet_pton(AF_INET6, terminated.c_str(), address.bytes.data()) == 1) return address;
  if (::inet_pton(AF_INET, terminated.c_str(), address.bytes.data()) != 1) return std::nullopt;
  return from_ipv4(std::span(address.bytes).first<4>());
}

bool Address::is_ipv4() const { return *this == from_ipv4(std::span(bytes).last<4>()); }

std::string Address::text() const {
  std::array<char, INET6_ADDRSTRLEN> buffer{};
  return ::inet_ntop(is_ipv4() ? AF_INET : AF_INET6, &bytes[is_ipv4() ? 12 : 0], buffer.data(), buffer.size());
}

Expected<Range> Range::parse(std::string_view text) {
  const std::size_t slash = text.find('/');
  const auto first = Address::parse(text.substr(0, slash));
  if (!first) return fail("\"{}\" is not an IP address, or a range such as 10.1.0.0/16", text);
  if (slash == std::string_view::npos) return Range{*first};
  const int offset = text.find(':') == std::string_view::npos ? kIpv4Offset : 0;
  int bits = -1;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data() + slash + 1, end, bits).ptr != end || bits < 0 || bits > 128 - offset) {
    return fail("\"{}\" needs a prefix length from 0 to {}", text, 128 - offset);
  }
  return Range{*first, offset + bits};
}

// A range of IPv6 holds no IPv4 address, or `::/0` would hold them all.
bool Range::contains(const Address& address) const {
  if (first.is_ipv4() != address.is_ipv4()) return false;
  for (int bit = 0; bit < bits; ++bit) {
    const auto byte = static_cast<std::size_t>(bit / 8);
    if (((first.bytes.at(byte) ^ address.bytes.at(byte)) & (0x80 >> (bit % 8))) != 0) return false;
  }
  return true;
}

bool may_reach(const Address& address, std::span<const Range> listed) {
  const Address real = past_nat64(address);
  if (!is_metadata(real)) return is_public(real) || is_in(listed, real);
  return std::ranges::any_of(listed, [&](const Range& range) { return range.bits == 128 && range.first == real; });
}

}  // namespace glovebox::egress
