#include "executor/doors.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "executor/confine/protocol.h"

namespace glovebox::executor {
namespace {

Fd accept_directly(int listener) { return Fd(::accept4(listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)); }

Fd accept_by_bridge(int channel) {
  char knock = 0;
  if (::recv(channel, &knock, 1, MSG_DONTWAIT) != 1) return {};
  std::array ends = {-1, -1};
  ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data());
  Fd near(ends[0]);
  const Fd far(ends[1]);
  // Every knock is answered, if need be with nothing.
  return send_message(channel, Order{}, std::span(ends).last(far ? 1 : 0)) ? std::move(near) : Fd();
}

class SocketDoor final : public Door {
 public:
  SocketDoor(Fd socket, Fd (*take)(int)) : socket_(std::move(socket)), take_(take) {
    ::fcntl(socket_.get(), F_SETFL, O_NONBLOCK);
  }

  [[nodiscard]] int fd() const override { return socket_.get(); }
  Fd accept() override { return take_(socket_.get()); }

 private:
  Fd socket_;
  Fd (*take_)(int);
};

}  // namespace

std::unique_ptr<Door> listening_door(Fd listener) {
  return std::make_unique<SocketDoor>(std::move(listener), accept_directly);
}

std::unique_ptr<Door> bridged_door(Fd channel) {
  return std::make_unique<SocketDoor>(std::move(channel), accept_by_bridge);
}

}  // namespace glovebox::executor
