#pragma once

#include <functional>
#include <map>
#include <optional>

#include "executor/confine/confine.h"
#include "executor/confine/protocol.h"

namespace glovebox::executor {

// Serves the worker's orders by forking. The process must be single-threaded, in the runtime's root, and hold every
// capability in the launcher's user namespace.
//
// A job is forked straight into a sandbox whose pid 1 already exists. So it costs one fork of this process, however
// large that is, and it is never pid 1 itself.
class Server {
 public:
  // Obeys an order other than kStart. Its children are born in the server's own pid namespace.
  using OtherOrders = std::function<void(const Confinement&, const Message<Order>&)>;

  // What a child of kStart does first.
  using Start = void (*)(const Confinement&, std::span<const Fd>);

  Server(Confinement confinement, int orders, OtherOrders other_orders = {}, Start starter = confine);

  // Like fork(), returns in more than one process: in the caller, with nothing, once the worker has gone, and in each
  // confined child, with its report socket. A child passes that to `await_job`, and closes it before any of the job's
  // code runs. It must exec or exit without destroying the server.
  std::optional<int> serve();

 private:
  struct Running {
    Fd report;
    Fd init;
  };

  std::optional<int> obey(Message<Order>& order);
  std::optional<int> start(Message<Order>& order);
  void reap();

  Confinement confinement_;
  int orders_;
  OtherOrders other_orders_;
  Start start_;
  Fd self_;
  Fd child_signals_;
  std::map<pid_t, Running> running_;
};

}  // namespace glovebox::executor
