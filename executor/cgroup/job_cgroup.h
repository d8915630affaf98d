#pragma once

#include <optional>
#include <span>

#include "core/job_limits.h"
#include "executor/cgroup/folder.h"

namespace glovebox::executor {

// One job's cgroups, one in each hierarchy: its limits, and the kernel's count of what its whole tree has done.
// A reading is empty, or false, if its control is waived. Every method throws Failure if the kernel refuses.
class JobCgroup {
 public:
  JobCgroup(std::span<const Cgroup> parents, const std::string& name);

  void limit(const Limits& limits) const;
  // For a container that is ready for its job. What it holds so far is not counted against the job.
  void limit_container(Limits limits);
  // For the job's start: a container uses some time even while it waits as a spare.
  void forget_cpu_time();

  // The ways in: version 1 `tasks` files, and the version 2 folder if there is one.
  [[nodiscard]] std::vector<Fd> open_tasks_files() const;
  [[nodiscard]] std::optional<int> unified_folder() const;

  [[nodiscard]] std::optional<std::int64_t> cpu_ms() const;
  [[nodiscard]] std::optional<std::int64_t> peak_memory_kb() const;
  [[nodiscard]] bool killed_for_memory() const;
  [[nodiscard]] bool refused_a_process() const;
  [[nodiscard]] bool known_to_be_empty() const;

  // Dying takes CPU time too, so a killed job with a small share would linger.
  void lift_cpu_share() const noexcept;

 private:
  [[nodiscard]] const Cgroup* giver_of(Control control) const noexcept;

  std::vector<Cgroup> cgroups_;
  std::int64_t cpu_ms_before_ = 0;
};

}  // namespace glovebox::executor
