#include "core/splice.h"

#include <sys/socket.h>

#include <cerrno>

namespace glovebox {
namespace {

bool must_wait() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

// A socket that nothing is wanted of is left out, or its hang-up would end every wait at once.
std::array<pollfd, 2> Splice::interest() const {
  std::array<pollfd, 2> watched = {{{flows_[0].from}, {flows_[1].from}}};
  for (std::size_t i = 0; i < flows_.size(); ++i) {
    if (!flows_[i].pending.empty()) {
      watched[1 - i].events |= POLLOUT;
    } else if (!flows_[i].ended) {
      watched[i].events |= POLLIN;
    }
  }
  for (pollfd& each : watched) {
    if (each.events == 0) each.fd = -1;
  }
  return watched;
}

std::array<std::int64_t, 2> Splice::step() { return {advance(flows_[0]), advance(flows_[1])}; }

std::int64_t Splice::advance(Flow& flow) {
  if (flow.ended) return 0;
  if (flow.pending.empty()) {
    std::array<char, 65536> buffer;
    const ssize_t count = ::recv(flow.from, buffer.data(), buffer.size(), 0);
    if (count <= 0) {
      flow.ended = count == 0 || !must_wait();
      if (flow.ended) ::shutdown(flow.to, SHUT_WR);
      return 0;
    }
    flow.pending.assign(buffer.data(), static_cast<std::size_t>(count));
  }
  const ssize_t count = ::send(flow.to, flow.pending.data(), flow.pending.size(), MSG_NOSIGNAL);
  if (count < 0) {
    flow.ended = !must_wait();
    if (flow.ended) flow.pending.clear();
    return 0;
  }
  flow.pending.erase(0, static_cast<std::size_t>(count));
  return count;
}

}  // namespace glovebox
