#include "cli/local/ports.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <random>

#include "cli/local/host.h"
#include "core/files.h"

namespace glovebox::cli::local {
namespace {

bool is_free(int port) {
  const Fd probe(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!probe) throw_errno("cannot create a socket");
  // The services do the same, so the closing connections of their last run are no obstacle.
  const int reuse = 1;
  ::setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof reuse);
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(static_cast<in_port_t>(port)), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  return ::bind(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

}  // namespace

std::string claim_port(State& state, std::string_view key) {
  if (const int kept = leading_number(state.get(key)); kept > 0 && is_free(kept)) return state.get(key);

  // Any outgoing connection could take an ephemeral port while its service is down. Such a port is the last resort,
  // for a host that leaves no others.
  const std::string range = read_file("/proc/sys/net/ipv4/ip_local_port_range").value_or("32768\t60999");
  const int first_ephemeral = leading_number(range);
  const int last_ephemeral = leading_number(range.substr(range.find('\t') + 1));
  constexpr int kTries = 2000;
  std::random_device random;
  std::uniform_int_distribution<int> any_port(10'000, 65'535);
  for (int tries = 0; tries < 2 * kTries; ++tries) {
    const int port = any_port(random);
    if (tries < kTries && port >= first_ephemeral && port <= last_ephemeral) continue;
    if (std::string text = std::to_string(port); !state.holds_value(text) && is_free(port)) {
      state.set(key, text);
      return text;
    }
  }
  throw Failure("cannot find a free port on 127.0.0.1; check that the loopback interface is up");
}

}  // namespace glovebox::cli::local
