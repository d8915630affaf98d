#include "executor/warm/become_template.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "executor/confine/init.h"
#include "executor/confine/system.h"

namespace glovebox::executor {
namespace {

// An interpreter that has not reported by then is killed by its alarm. It is less than the worker waits.
constexpr unsigned kStartSeconds = 55;

// Above every number that the interpreter inherits.
constexpr int kFirstFreeFd = 16;

void write_source(const TemplatePlan& plan) {
  must(::chdir(kJobFolder), "enter the template's folder");
  const Fd file(must(::open(plan.command.back().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644),
                     "write the template's source"));
  write_all(file.get(), plan.source);
}

// Without this, only a launcher that is root in its namespace would still be able to confine jobs after the exec.
void keep_capabilities_across_exec() {
  constexpr std::string_view kAction = "pass capabilities to the template";
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  must(::syscall(SYS_capget, &header, sets.data()), kAction);
  for (auto& set : sets) set.inheritable = set.permitted;
  must(::syscall(SYS_capset, &header, sets.data()), kAction);
  for (int capability = 0; ::prctl(PR_CAPBSET_READ, capability) >= 0; ++capability) {
    must(::prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, capability, 0, 0), kAction);
  }
}

int copy_aside(int fd) { return must(::fcntl(fd, F_DUPFD_CLOEXEC, kFirstFreeFd), "copy a descriptor"); }

// Gives each descriptor its index as its number. Every other one closes on exec.
void renumber(std::vector<int> fds) {
  for (int& fd : fds) fd = copy_aside(fd);
  for (std::size_t i = 0; i < fds.size(); ++i) must(::dup2(fds[i], static_cast<int>(i)), "pass a descriptor on");
}

// Jobs inherit the template's memory, and have no business with the host's paths.
Fd write_plan_for_confining(const LauncherPlan& plan) {
  return write_plan(LauncherPlan{
      .controls = plan.controls, .job_identity = plan.job_identity, .syscall_filter = plan.syscall_filter});
}

}  // namespace

void become_template(const Confinement& confinement, const Message<Order>& order) noexcept {
  int orders = order.fds[kTemplateOrdersFd].get();
  try {
    orders = copy_aside(orders);
    const TemplatePlan plan = read_template_plan(order.fds[kTemplatePlanFd].get());
    enter_new_sandbox(confinement.plan, order.body);
    write_source(plan);
    keep_capabilities_across_exec();
    unblock_signals();

    // The interpreter remembers what kind of file each standard stream is, so these are of the same kinds as a job's.
    std::array<int, 2> pipe{};
    must(::pipe2(pipe.data(), O_CLOEXEC), "make a pipe");
    renumber({sealed_file("stdin", "").release(), pipe[1], pipe[1], order.fds[kTemplateModuleFd].get(),
              confinement.proc.get(), orders, write_plan_for_confining(confinement.plan).release(), pipe[0]});
    ::alarm(kStartSeconds);
    execute({.command = plan.command, .environment = plan.environment}, orders);
  } catch (const std::exception& failure) {
    report_failure(orders, failure);
  }
  ::_exit(1);
}

}  // namespace glovebox::executor
