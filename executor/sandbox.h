#pragma once

#include "executor/launcher.h"

namespace glovebox::executor {

// The worker's ends of a started job.
struct StartedJob {
  Fd report;  // a kExited report, after a kFailed one if the job never began
  Fd out;     // both non-blocking
  Fd err;
};

// Owns one sandbox: its namespaces, disk and cgroups. It is made from limits alone, knowing nothing of its job, and
// is used once. Destroying it ends everything inside. Throws Failure.
class Sandbox {
 public:
  Sandbox(Launcher& launcher, const Limits& limits);
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox() { end(); }

  StartedJob start(const JobPlan& plan, std::string_view stdin_text);

  // Kills every process inside and waits. False if the kernel has not finished with them after a long time.
  bool end() noexcept;

  // The job's folder, which stays readable after the end.
  [[nodiscard]] int folder() const { return folder_.get(); }
  [[nodiscard]] const JobCgroup& cgroup() const { return cgroup_; }

 private:
  Launcher& launcher_;
  Fd lifeline_;
  JobCgroup cgroup_;
  Fd init_;
  Fd folder_;
};

}  // namespace glovebox::executor
