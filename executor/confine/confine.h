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

// Confines the caller, a fresh single-threaded fork inside a sandbox's pid namespace, which has no job yet.
// `fds` are the StartFd descriptors, less any cgroup v2 folder. Afterwards only the standard streams and the report
// socket are open, whatever any owner believes, so the caller must not return to code that would close others.
void confine(const Confinement& confinement, std::span<const Fd> fds);

// Its three steps. An OCI runtime is started after the first, and the container's job takes the other two.
// The caller joins the sandbox and its cgroups, as the job's user.
void enter_sandbox(const Confinement& confinement, std::span<const Fd> fds);
// In a new user namespace, and any `more_namespaces`, its ids read as `inside`.
void enter_user_namespace(int proc, int more_namespaces, uid_t inside);
// It takes its output, and gives up every privilege.
void restrain(const LauncherPlan& plan, int report, int out, int err);

// Those that no job chooses: no core dump, and no raised priority.
void set_resource_limits();

// In a confined process, waits for the job and takes its stdin. Exits if the worker gives the sandbox up.
JobPlan await_job(int report) noexcept;

// Replaces the process with the job's command, or reports why it cannot.
[[noreturn]] void execute(const JobPlan& job, int report) noexcept;

// The same in a confined process, which first tells the worker that this exec is not the job's.
[[noreturn]] void execute_job(const JobPlan& job, int report) noexcept;

}  // namespace glovebox::executor
