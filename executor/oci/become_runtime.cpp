#include "executor/oci/become_runtime.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include "executor/confine/protocol.h"
#include "executor/confine/system.h"

namespace glovebox::executor {
namespace {

constexpr unsigned long kInert = MS_NOSUID | MS_NODEV | MS_NOEXEC;

void write_bundle(const ContainerPlan& plan) {
  must(::mount("bundle", kBundleFolder, "tmpfs", kInert, "size=1m,mode=700"), "mount the bundle's folder");
  must(::chdir(kBundleFolder), "enter the bundle's folder");
  const Fd spec(must(::open("config.json", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), "write the bundle"));
  write_all(spec.get(), plan.spec);
}

// The cgroups are the worker's to manage. runc insists on seeing a hierarchy, and does without one that is read-only.
void show_cgroups() {
  must(::mount("cgroups", "/sys/fs/cgroup", "cgroup2", MS_RDONLY | kInert, nullptr), "show the runtime its cgroup");
}

}  // namespace

void become_oci_runtime(const Confinement& confinement, std::span<const Fd> fds) {
  const ContainerPlan& plan = confinement.plan.container;
  const int report = fds[kReportFd].get();
  enter_sandbox(confinement, fds);
  enter_user_namespace(confinement.proc.get(), CLONE_NEWNS | CLONE_NEWCGROUP, 0);
  write_bundle(plan);
  show_cgroups();
  must(::dup2(report, STDIN_FILENO), "connect the container");
  must(::dup2(fds[kStdoutFd].get(), STDOUT_FILENO), "connect stdout");
  must(::dup2(fds[kStderrFd].get(), STDERR_FILENO), "connect stderr");
  set_resource_limits();  // a runtime with a kernel of its own holds the job's memory, and runs its code
  unblock_signals();

  JobPlan runtime{.command = plan.command, .environment = {"PATH=/usr/bin"}};
  runtime.command.emplace_back("job");
  execute(runtime, report);
}

}  // namespace glovebox::executor
