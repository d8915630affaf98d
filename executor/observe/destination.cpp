#include "executor/observe/destination.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cstddef>

namespace glovebox::executor {
namespace {

using Reach = Destination::Reach;

constexpr unsigned kNameServerPort = 53;
constexpr std::array<std::string_view, 3> kLibcSockets = {"/var/run/nscd/socket", "/run/nscd/socket", "/dev/log"};

template <typename Address>
Address as(std::string_view bytes) {
  Address address{};
  bytes.copy(reinterpret_cast<char*>(&address), sizeof address);
  return address;
}

// To the kernel, 0.0.0.0 is this host too.
bool is_loopback(in_addr host) { return host.s_addr == 0 || ntohl(host.s_addr) >> 24 == IN_LOOPBACKNET; }

bool is_loopback(const in6_addr& host) {
  if (IN6_IS_ADDR_V4MAPPED(&host)) return is_loopback(in_addr{host.s6_addr32[3]});
  return IN6_IS_ADDR_LOOPBACK(&host) || IN6_IS_ADDR_UNSPECIFIED(&host);
}

template <typename Host>
std::optional<Destination> internet(int family, const Host& host, unsigned port) {
  std::array<char, INET6_ADDRSTRLEN> name{};
  ::inet_ntop(family, &host, name.data(), name.size());
  std::string text =
      family == AF_INET ? fmt::format("{}:{}", name.data(), port) : fmt::format("[{}]:{}", name.data(), port);
  if (!is_loopback(host)) return Destination{Reach::kOutside, std::move(text)};
  if (port == 0) return std::nullopt;
  return Destination{Reach::kLoopback, std::move(text), fmt::format("{:04X}", port), port == kNameServerPort};
}

std::optional<Destination> local(std::string_view name) {
  if (name.empty()) return std::nullopt;
  std::string path(name[0] == '\0' ? name : name.substr(0, name.find('\0')));
  std::ranges::replace(path, '\0', '@');
  // A socket may be bound by a relative path and dialled by an absolute one.
  return Destination{Reach::kUnix, "unix:" + path, path.substr(path.find_last_of("/ ") + 1),
                     std::ranges::count(kLibcSockets, path) != 0};
}

}  // namespace

std::optional<Destination> parse_destination(std::string_view address, bool sending) {
  if (address.size() < sizeof(sa_family_t)) return std::nullopt;
  const auto family = as<sa_family_t>(address);
  if (family == AF_UNIX) return local(address.substr(offsetof(sockaddr_un, sun_path), sizeof(sockaddr_un::sun_path)));
  // UDP sends to an address of no family as if it were IPv4.
  if ((family == AF_INET || (family == AF_UNSPEC && sending)) && address.size() >= sizeof(sockaddr_in)) {
    const auto peer = as<sockaddr_in>(address);
    return internet(AF_INET, peer.sin_addr, ntohs(peer.sin_port));
  }
  if (family == AF_INET6 && address.size() >= offsetof(sockaddr_in6, sin6_scope_id)) {
    const auto peer = as<sockaddr_in6>(address);
    return internet(AF_INET6, peer.sin6_addr, ntohs(peer.sin6_port));
  }
  return std::nullopt;
}

}  // namespace glovebox::executor
