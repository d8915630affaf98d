#include "executor/oci/bridge.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "executor/confine/protocol.h"
#include "executor/confine/system.h"

namespace glovebox::executor {

Bridge::Bridge(Fd worker) : worker_(std::move(worker)), listener_(listen_at_door()) {}

// The others wait in the listener's queue.
bool Bridge::has_room() const { return listener_ && waiting_.size() < 8 && crossings_.size() < 256; }

void Bridge::add_interest(std::vector<pollfd>& watched) const {
  if (has_room()) watched.push_back({listener_.get(), POLLIN});
  if (!waiting_.empty()) watched.push_back({worker_.get(), POLLIN});
  for (const Crossing& crossing : crossings_) {
    for (const pollfd& each : crossing.splice.interest()) watched.push_back(each);
  }
}

void Bridge::step() {
  if (Fd inner(has_room() ? ::accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK) : -1); inner) {
    if (::send(worker_.get(), "+", 1, MSG_NOSIGNAL) == 1) waiting_.push_back(std::move(inner));
  }
  if (!waiting_.empty() && wait_readable(worker_.get(), {})) {
    auto answer = receive_order(worker_.get());
    if (answer && !answer->fds.empty()) {
      ::fcntl(answer->fds[0].get(), F_SETFL, O_NONBLOCK);
      crossings_.push_back({std::move(waiting_.front()), std::move(answer->fds[0])});
    }
    if (!answer) listener_.reset();
    waiting_.pop_front();
  }
  for (Crossing& crossing : crossings_) crossing.splice.step();
  crossings_.remove_if([](const Crossing& crossing) { return crossing.splice.over(); });
}

}  // namespace glovebox::executor
