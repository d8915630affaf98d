// What this host can give a sandbox.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "executor/cgroup/hierarchy.h"
#include "executor/confine/plan.h"
#include "executor/observe/tripwires.h"

namespace glovebox::executor {

struct Host {
  Controls controls;                       // in force
  std::map<Control, std::string> missing;  // wanted and not to be had, with the cause
  std::vector<Hierarchy> hierarchies;
  Identity job_identity;
  std::string syscall_filter;
  std::shared_ptr<Tripwires> tripwires;    // null if decoys are waived
  bool rehearsed = false;                  // a trial sandbox with `controls` worked
  std::optional<ContainerPlan> container;  // if set, every job runs in a container inside its sandbox

  [[nodiscard]] bool has_own_kernel() const { return container && container->own_kernel; }
};

// Claims cgroups, sweeps stale ones, and proves the controls by confining a process. Throws Failure only for trouble
// that is not one control's.
Host survey_host(Controls wanted, uid_t job_uid, std::optional<ContainerPlan> container = std::nullopt);

// Why a crashing job's memory could leave the sandbox, or nothing. `limit_holds` says that the job's core limit can
// be set to 1 and kept there.
std::optional<std::string> core_dump_leak(std::string_view core_pattern, bool limit_holds);

}  // namespace glovebox::executor
