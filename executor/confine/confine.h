// The one path by which a process becomes a job, whether it goes on to exec an interpreter or already is one.
#pragma once

#include <span>

#include "executor/confine/plan.h"

namespace glovebox::executor {

// What a process that forks jobs keeps for all of them.
struct Confinement {
  LauncherPlan plan;
  Fd proc;  // a writable proc in which `self` resolves; the sandbox's own is read-only, or waived
};

// Confines the caller, a fresh single-threaded fork inside a sandbox's pid namespace, and returns what it is to run.
// `fds` are the StartFd descriptors, less any cgroup v2 folder. Afterwards only the standard streams and the report
// socket are open, whatever any owner believes, so the caller must not return to code that would close others.
JobPlan confine(const Confinement& confinement, std::span<const Fd> fds);

}  // namespace glovebox::executor
