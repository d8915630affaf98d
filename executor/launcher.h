#pragma once

#include <atomic>

#include "executor/cgroup/job_cgroup.h"
#include "executor/child_process.h"
#include "executor/confine/protocol.h"
#include "executor/host.h"
#include "executor/runtime.h"

namespace glovebox::executor {

// The worker's handle on the process that forks one runtime's sandboxes (see launcher_main.cpp), and on the cgroups
// that hold their jobs. Thread-safe. It must outlive its sandboxes and their cgroups.
class Launcher {
 public:
  // Returns once the runtime's root is built. `host` must outlive it. Throws Failure.
  Launcher(const Host& host, const Runtime& runtime);
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  ~Launcher();

  [[nodiscard]] bool alive() const;
  [[nodiscard]] const Identity& job_identity() const { return host_.job_identity; }
  [[nodiscard]] const Host& host() const { return host_; }

  void send(const Order& order, std::span<const int> fds) const;
  JobCgroup make_job_cgroup();

 private:
  const Host& host_;
  std::vector<Cgroup> cgroups_;
  std::optional<ChildProcess> keeper_;
  Fd orders_;
  std::atomic<std::uint64_t> jobs_ = 0;
};

}  // namespace glovebox::executor
