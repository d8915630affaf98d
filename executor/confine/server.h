#pragma once

#include <map>
#include <optional>

#include "executor/confine/confine.h"
#include "executor/confine/protocol.h"

namespace glovebox::executor {

// A process that has just been confined.
struct ConfinedJob {
  JobPlan plan;
  int report = -1;  // for a failure to start; closed on exec, and must be closed before any of the job's code runs
};

// Serves the worker's orders by forking. The process must be single-threaded, in the runtime's root, and hold every
// capability in the launcher's user namespace.
//
// A job is forked straight into a sandbox whose pid 1 already exists. So it costs one fork of this process, however
// large that is, and it is never pid 1 itself.
class Server {
 public:
  Server(Confinement confinement, int orders);

  // Like fork(), returns in more than one process: in each job, once it is confined, and in the caller, with nothing,
  // once the worker has gone. A job must exec or _exit without destroying the server.
  std::optional<ConfinedJob> serve();

 private:
  struct Running {
    Fd report;
    Fd init;
  };

  std::optional<ConfinedJob> obey(Message<Order>& order);
  void prepare(const Message<Order>& order) const;
  std::optional<ConfinedJob> start(Message<Order>& order);
  void reap();

  Confinement confinement_;
  int orders_;
  Fd self_;
  Fd child_signals_;
  std::map<pid_t, Running> running_;
};

}  // namespace glovebox::executor
