#include "egress/dial.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cstring>
#include <future>
#include <thread>

namespace glovebox::egress {
namespace {

constexpr std::chrono::seconds kConnectWithin{5};

std::vector<Address> look_up(const std::string& name) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = ::getaddrinfo(name.c_str(), nullptr, &hints, &first); error != 0)
    throw Broken(::gai_strerror(error));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, ::freeaddrinfo);
  std::vector<Address> addresses;
  for (const addrinfo* each = first; each != nullptr; each = each->ai_next) {
    if (each->ai_family == AF_INET) {
      std::array<std::uint8_t, 4> four{};
      std::memcpy(four.data(), &reinterpret_cast<const sockaddr_in*>(each->ai_addr)->sin_addr, four.size());
      addresses.push_back(Address::from_ipv4(four));
    } else if (each->ai_family == AF_INET6) {
      auto& bytes = addresses.emplace_back().bytes;
      std::memcpy(bytes.data(), &reinterpret_cast<const sockaddr_in6*>(each->ai_addr)->sin6_addr, bytes.size());
    }
  }
  return addresses;
}

int start_connecting(int socket, const Address& address, std::uint16_t port) {
  if (address.is_ipv4()) {
    sockaddr_in peer{.sin_family = AF_INET, .sin_port = htons(port)};
    std::memcpy(&peer.sin_addr, &address.bytes[12], sizeof peer.sin_addr);
    return ::connect(socket, reinterpret_cast<const sockaddr*>(&peer), sizeof peer);
  }
  sockaddr_in6 peer{.sin6_family = AF_INET6, .sin6_port = htons(port)};
  std::memcpy(&peer.sin6_addr, address.bytes.data(), sizeof peer.sin6_addr);
  return ::connect(socket, reinterpret_cast<const sockaddr*>(&peer), sizeof peer);
}

}  // namespace

// A look-up cannot be interrupted, so it has a thread that the job's end need not wait for.
std::vector<Address> resolve(const std::string& name, const Latch& stop) {
  const auto done = std::make_shared<Latch>();
  std::packaged_task task([name] { return look_up(name); });
  auto answer = task.get_future();
  std::thread([done, task = std::move(task)]() mutable {
    task();
    done->set();
  }).detach();
  pollfd watched{done->fd(), POLLIN};
  stop.wait({&watched, 1});
  return answer.get();
}

Fd dial(const Address& address, int port, const Latch& stop) {
  Fd socket(::socket(address.is_ipv4() ? AF_INET : AF_INET6, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!socket ||
      (start_connecting(socket.get(), address, static_cast<std::uint16_t>(port)) != 0 && errno != EINPROGRESS)) {
    throw Broken(errno_text());
  }
  pollfd watched{socket.get(), POLLOUT};
  int error = ETIMEDOUT;
  socklen_t size = sizeof error;
  if (stop.wait({&watched, 1}, kConnectWithin)) ::getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  if (error != 0) throw Broken(errno_text(error));
  const int on = 1;
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return socket;
}

}  // namespace glovebox::egress
