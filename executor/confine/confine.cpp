#include "executor/confine/confine.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <csignal>
#include <cstring>

#include "executor/confine/protocol.h"
#include "executor/confine/system.h"

namespace glovebox::executor {
namespace {

// A thread that moves itself through `tasks` skips the system-wide lock that makes `cgroup.procs` slow.
void join_cgroups(std::span<const Fd> tasks_files) {
  for (const Fd& tasks : tasks_files) must(::write(tasks.get(), "0", 1), "join a cgroup", Control::kMemoryLimit);
}

void join_sandbox(int init) {
  must(::setns(init, CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS), "join the sandbox");
  must(::chdir(kJobFolder), "enter the job's folder");
  // A signal to the process group would otherwise cross the pid namespace and reach other jobs.
  must(::setsid(), "start a session");
}

void take_identity(const Identity& identity) {
  must(::setresgid(identity.gid, identity.gid, identity.gid), "take the job's group", Control::kNoPrivileges);
  must(::setresuid(identity.uid, identity.uid, identity.uid), "take the job's user", Control::kNoPrivileges);
  // A change of user hands the process's files in /proc to root.
  must(::prctl(PR_SET_DUMPABLE, 1), "take back /proc/self", Control::kNoPrivileges);
}

void set_own(int proc, const char* file, std::string_view value) {
  if (!write_setting(proc, file, value)) must(-1, fmt::format("write /proc/{}", file));
}

// Until the job brings its own, stdin only keeps its number taken.
void take_standard_streams(int out, int err) {
  must(::dup2(out, STDIN_FILENO), "replace stdin");
  must(::dup2(out, STDOUT_FILENO), "connect stdout");
  must(::dup2(err, STDERR_FILENO), "connect stderr");
}

long install_filter(std::span<sock_filter> instructions, unsigned long flags) {
  const sock_fprog program{static_cast<unsigned short>(instructions.size()), instructions.data()};
  return ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
}

// With this flag, from Linux 5.19, no signal interrupts a call that the worker has picked up.
Fd install_observed_filter(std::span<sock_filter> instructions) {
  constexpr unsigned long kWaitKillable = 1UL << 5;
  long listener = install_filter(instructions, SECCOMP_FILTER_FLAG_NEW_LISTENER | kWaitKillable);
  if (listener < 0 && errno == EINVAL) listener = install_filter(instructions, SECCOMP_FILTER_FLAG_NEW_LISTENER);
  return Fd(must(listener, "install a filter with a listener", Control::kObservation));
}

// Nobody could have answered the call that hands the listener over, so it went unobserved. No other may.
void forbid_another_hand_over() {
  std::array<sock_filter, 6> instructions = {{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sendmsg, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args) + 2 * sizeof(__u64)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, kHandOverFlags, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  static_assert(std::endian::native == std::endian::little, "the low half of an argument is taken to come first");
  must(install_filter(instructions, 0), "complete the filter", Control::kObservation);
}

void filter_system_calls(const LauncherPlan& plan, int report) {
  std::vector<sock_filter> instructions(plan.syscall_filter.size() / sizeof(sock_filter));
  std::memcpy(instructions.data(), plan.syscall_filter.data(), plan.syscall_filter.size());
  if (!plan.controls.has(Control::kObservation)) {
    must(install_filter(instructions, 0), "install the filter", Control::kSeccomp);
    return;
  }
  const Fd listener = install_observed_filter(instructions);
  // A report of the failure would be an observed call, with nobody to answer it.
  if (!hand_over_listener(report, listener.get())) ::raise(SIGKILL);
  forbid_another_hand_over();
}

}  // namespace

void enter_sandbox(const Confinement& confinement, std::span<const Fd> fds) {
  join_cgroups(fds.subspan(kFirstCgroupFd));
  join_sandbox(fds[kInitFd].get());
  set_own(confinement.proc.get(), "self/oom_score_adj", "1000");  // a host short of memory kills jobs first
  take_identity(confinement.plan.job_identity);
}

// The sandbox's other namespaces belong to the parent of this one, so no capability gained here would reach them.
void enter_user_namespace(int proc, int more_namespaces, uid_t inside) {
  const Identity outside{::geteuid(), ::getegid()};
  must(::unshare(CLONE_NEWUSER | more_namespaces), "create the job's user namespace");
  set_own(proc, "self/uid_map", fmt::format("{} {} 1", inside, outside.uid));
  set_own(proc, "self/gid_map", fmt::format("{} {} 1", inside, outside.gid));
}

void set_resource_limits() {
  // A dump piped to a program ignores every limit but 1, which is also too small for a file.
  lower_limit(RLIMIT_CORE, 1);
  // A real-time task is outside the CPU share.
  lower_limit(RLIMIT_RTPRIO, 0);
  lower_limit(RLIMIT_NICE, 0);
}

void restrain(const LauncherPlan& plan, int report, int out, int err) {
  take_standard_streams(out, err);
  // gVisor need not have `close_range`, and lacks these limits. They are set on its own processes.
  if (!plan.container.own_kernel) {
    close_all_except({STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, report});
    set_resource_limits();
  }
  unblock_signals();
  drop_privileges();
  if (plan.controls.has(Control::kSeccomp)) filter_system_calls(plan, report);
}

void confine(const Confinement& confinement, std::span<const Fd> fds) {
  enter_sandbox(confinement, fds);
  enter_user_namespace(confinement.proc.get(), CLONE_NEWCGROUP, kJobId);
  restrain(confinement.plan, fds[kReportFd].get(), fds[kStdoutFd].get(), fds[kStderrFd].get());
}

JobPlan await_job(int report) noexcept {
  try {
    const auto order = receive_order(report);
    if (!order) ::_exit(1);
    if (order->fds.size() != kRunFdCount) throw Failure("the job's descriptors did not arrive");
    JobPlan job = read_job_plan(order->fds[kPlanFd].get());
    must(::dup2(order->fds[kStdinFd].get(), STDIN_FILENO), "connect stdin");
    lower_limit(RLIMIT_NOFILE, static_cast<rlim_t>(job.open_files));
    return job;
  } catch (const std::exception& failure) {
    report_failure(report, failure);
    ::_exit(1);
  }
}

void execute_job(const JobPlan& job, int report) noexcept {
  send_unobserved(report, Report::Kind::kExecuting);
  execute(job, report);
}

void execute(const JobPlan& job, int report) noexcept {
  if (job.command.empty()) ::_exit(0);
  const std::vector<char*> command = c_strings(job.command);
  ::execve(command[0], command.data(), c_strings(job.environment).data());
  const std::string cause = errno_text();
  report_failure(report, Failure(fmt::format("cannot start {}: {}", command[0], cause)));
  ::_exit(1);
}

}  // namespace glovebox::executor
