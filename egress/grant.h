// What a profile lets its jobs reach. Nothing here touches the network. docs/egress.md is the manual.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "egress/addresses.h"

namespace glovebox::egress {

inline constexpr int kHttpPort = 80;
inline constexpr int kHttpsPort = 443;

struct Endpoint {
  std::string host;  // a name or an address, as it was spelled, but without brackets or a last dot
  int port = 0;

  // `HOST`, `HOST:PORT` or `[IPV6]:PORT`.
  static std::optional<Endpoint> parse(std::string_view text, int default_port);

  // The port is left out if it is `default_port`.
  [[nodiscard]] std::string text(int default_port = 0) const;
  [[nodiscard]] bool has_host(std::string_view other) const;
  [[nodiscard]] bool is(const Endpoint& other) const { return port == other.port && has_host(other.host); }
};

struct HostPattern {
  Endpoint endpoint;     // with port 0, those of HTTP and HTTPS
  bool beneath = false;  // the names under the host, and not the host

  // An endpoint, whose name may start with `*.`.
  static Expected<HostPattern> parse(std::string_view text);

  [[nodiscard]] bool matches(const Endpoint& target) const;
};

// A header that the proxy adds on the way to one upstream.
struct Credential {
  Endpoint upstream;
  std::string header = "Authorization";
  std::string value = "Bearer {}";  // `{}` stands for the secret

  // Why it cannot be used, whatever the secret.
  [[nodiscard]] Expected<void> check() const;
  // An error if the secret cannot stand in a header.
  [[nodiscard]] Expected<std::string> value_with(std::string_view secret) const;
};

struct Grant {
  std::vector<HostPattern> hosts;
  std::vector<Range> addresses;  // those that a listed name may have, besides public ones
  std::int64_t max_mb = 256;     // both ways together
  std::int64_t max_connections = 256;
  std::string certificates;                       // PEM: authorities to trust, besides the host's
  std::map<std::string, Credential> credentials;  // by the name of the secret

  [[nodiscard]] bool lists(const Endpoint& target) const;
};

// The certificates in a PEM text, and nothing else of it: a private key may stand beside them.
std::string certificates_in(std::string_view pem);

}  // namespace glovebox::egress
