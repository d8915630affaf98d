#include "executor/host.h"

#include <sys/resource.h>
#include <unistd.h>

#include "core/files.h"
#include "executor/cgroup/delegation.h"
#include "executor/discarded_output.h"
#include "executor/supervisor.h"
#include "executor/syscall_filter.h"

namespace glovebox::executor {
namespace {

void mark_missing(Host& host, Control control, const std::string& cause) {
  host.controls.remove(control);
  host.missing[control] = cause;
}

Identity choose_job_identity(uid_t job_uid) {
  if (::geteuid() != 0) return {::geteuid(), ::getegid()};
  if (job_uid == 0) throw Failure("jobs cannot run as the host's root: choose another user id for them");
  return {job_uid, job_uid};
}

void claim_and_sweep_cgroups(Host& host) {
  CgroupClaim claim = claim_cgroups(host.controls);
  for (const auto& [control, cause] : claim.missing) mark_missing(host, control, cause);
  host.hierarchies = std::move(claim.hierarchies);
  for (const Hierarchy& hierarchy : host.hierarchies) sweep_stale_cgroups(hierarchy.folder);
}

void check_core_dumps(Host& host) {
  rlimit limit{};
  const bool holds =
      ::getrlimit(RLIMIT_CORE, &limit) == 0 && limit.rlim_max > 0 && host.controls.has(Control::kSeccomp);
  // A kernel without the file makes no dumps.
  const std::string pattern = read_file("/proc/sys/kernel/core_pattern").value_or("");
  if (const auto leak = core_dump_leak(pattern, holds)) mark_missing(host, Control::kNoCoreDumps, *leak);
}

// Takes every step that a job takes, short of starting an interpreter.
void rehearse(Host& host) {
  if (host.controls.has(Control::kSeccomp)) {
    host.syscall_filter = compile_syscall_filter(host.controls.has(Control::kObservation));
  }
  if (host.controls.has(Control::kDecoys)) host.tripwires = std::make_shared<Tripwires>();
  const Limits limits{.wall_ms = 60'000};
  Sandbox sandbox(
      {.launcher = std::make_shared<Launcher>(host, Runtime{}), .limits = limits, .tripwires = host.tripwires});
  DiscardedOutput output;
  const Facts facts =
      supervise(sandbox, sandbox.start({.open_files = limits.open_files}, ""), {.limits = limits}, output);
  const Outcome outcome = judge(facts, limits);
  if (outcome.status != Status::kOk) throw Failure(fmt::format("a trial sandbox failed. {}", outcome.reason));
}

}  // namespace

std::optional<std::string> core_dump_leak(std::string_view core_pattern, bool limit_holds) {
  if (core_pattern.starts_with('@')) return "the host sends core dumps to a socket, which no limit stops";
  if (core_pattern.starts_with('|') && !limit_holds) {
    return "the host pipes core dumps to a program, and stopping that takes seccomp and a hard core limit above 0";
  }
  return std::nullopt;
}

Host survey_host(Controls wanted, uid_t job_uid, std::optional<ContainerPlan> container) {
  Host host{.controls = wanted, .job_identity = choose_job_identity(job_uid), .container = std::move(container)};
  claim_and_sweep_cgroups(host);
  if (wanted.has(Control::kNoCoreDumps)) check_core_dumps(host);
  try {
    rehearse(host);
    host.rehearsed = true;
  } catch (const ControlFailure& failure) {
    mark_missing(host, failure.control(), failure.what());
  }
  return host;
}

}  // namespace glovebox::executor
