// Getting a place in each cgroup hierarchy where this user may make cgroups for jobs.
#pragma once

#include <map>

#include "executor/cgroup/hierarchy.h"

namespace glovebox::executor {

struct CgroupClaim {
  std::vector<Hierarchy> hierarchies;      // folders in which cgroups can be made, with what each gives
  std::map<Control, std::string> missing;  // wanted controls that none gives, with the cause
};

// On version 2 this may move the calling process: to a leaf of its cgroup, since a cgroup that shares out controllers
// can hold no process, and before that to a new systemd scope if its cgroup is not its own. It moves no other process.
CgroupClaim claim_cgroups(Controls wanted);

// For root: makes `claim_cgroups` succeed for the user of process `pid`, in that process and its future children.
// The user's folders, which it returns, are beneath the process's own cgroups, or in a new scope on version 2 with
// systemd.
std::vector<std::filesystem::path> delegate_cgroups(pid_t pid);

// Lets the children of a version 2 cgroup use the hierarchy's controllers. Throws Failure.
void share_out_controllers(const Hierarchy& hierarchy);

}  // namespace glovebox::executor
