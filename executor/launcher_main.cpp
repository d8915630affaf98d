// The launcher's program. It starts with none of the worker's memory, and becomes two processes:
//
//   keeper     stays on the host; maps the launcher's ids, and removes its cgroups when it has ended
//   launcher   pid 1 of namespaces that hold one runtime's root; forks sandboxes' pid 1s, templates and cold jobs
//
// The launcher exits when the worker's socket closes, however the worker ended. Every sandbox is inside its pid
// namespace, so the kernel then kills them all, with no parent-death signal to race for.
#include "executor/launcher_main.h"

#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <charconv>
#include <cstdio>
#include <sstream>

#include "core/files.h"
#include "executor/cgroup/delegation.h"
#include "executor/cgroup/folder.h"
#include "executor/confine/init.h"
#include "executor/confine/root.h"
#include "executor/confine/server.h"
#include "executor/confine/system.h"
#include "executor/namespace_backend.h"
#include "executor/oci/become_runtime.h"
#include "executor/warm/become_template.h"

namespace glovebox::executor {
namespace {

constexpr int kOrders = STDIN_FILENO;

void start_init_or_template(const Confinement& confinement, const Message<Order>& order) {
  if (order.body.kind == Order::Kind::kTemplate) {
    if (must(::fork(), "start a template") == 0) become_template(confinement, order);
  } else if (fork_into_namespaces(CLONE_NEWPID) == 0) {
    run_init(confinement.plan, order.body, order.fds[kReportFd].get());
  }
}

[[noreturn]] void run_launcher(LauncherPlan plan, Fd keeper) noexcept {
  try {
    await_ready(keeper.get());
    keeper.reset();
    Fd proc(must(::open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC), "open /proc"));
    enter_runtime_root(plan);
    const Server::Start start = plan.is_oci() ? become_oci_runtime : confine;
    Server server({std::move(plan), std::move(proc)}, kOrders, start_init_or_template, start);
    send_message(kOrders, Report{.kind = Report::Kind::kReady});
    if (const auto report = server.serve()) execute_job(await_job(*report), *report);
  } catch (const std::exception& failure) {
    report_failure(kOrders, failure);
  }
  ::_exit(0);
}

// Maps ids to themselves: all of them for root, so that it can mount any user's files, and otherwise the user's own.
std::string identity_map(const char* own_map, unsigned own_id) {
  if (::geteuid() != 0) return fmt::format("{0} {0} 1", own_id);
  std::istringstream ranges(or_throw(read_file(own_map)));
  std::string map;
  for (std::uint64_t first = 0, outside = 0, count = 0; ranges >> first >> outside >> count;) {
    map += fmt::format("{0} {0} {1}\n", first, count);
  }
  return map;
}

void map_ids(pid_t launcher) {
  const auto set = [&](const char* file, const std::string& value) {
    const std::string path = fmt::format("/proc/{}/{}", launcher, file);
    if (!write_setting(AT_FDCWD, path.c_str(), value)) must(-1, fmt::format("write a user namespace's {}", file));
  };
  set("setgroups", "deny");
  set("uid_map", identity_map("/proc/self/uid_map", ::geteuid()));
  set("gid_map", identity_map("/proc/self/gid_map", ::getegid()));
}

void shed_inheritance() {
  ::umask(022);
  if (::geteuid() == 0 && ::getgroups(0, nullptr) != 0) {
    must(::setgroups(0, nullptr), "leave root's groups", Control::kNoPrivileges);
  }
  rlimit files{};
  must(::getrlimit(RLIMIT_NOFILE, &files), "read the limit on open files");
  files.rlim_cur = files.rlim_max;
  must(::setrlimit(RLIMIT_NOFILE, &files), "raise the limit on open files");
}

LauncherPlan receive_plan() {
  const auto order = receive_order(kOrders);
  if (!order || order->fds.empty()) throw Failure("no plan came");
  return read_launcher_plan(order->fds[0].get());
}

int run_keeper() {
  try {
    ::prctl(PR_SET_NAME, "glovebox-launch");  // it would be named after a descriptor
    const LauncherPlan plan = receive_plan();
    shed_inheritance();
    auto [to_launcher, to_keeper] = make_channel();
    const pid_t launcher = fork_into_namespaces(CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNS);
    if (launcher == 0) {
      to_launcher.reset();
      run_launcher(plan, std::move(to_keeper));
    }
    map_ids(launcher);
    send_message(to_launcher.get(), Report{.kind = Report::Kind::kReady});
    ::close(kOrders);  // so that the worker sees the socket close if the launcher dies

    TEMP_FAILURE_RETRY(::waitpid(launcher, nullptr, 0));
    for (const std::string& folder : plan.cgroup_folders) remove_cgroup_tree(folder);
    return 0;
  } catch (const std::exception& failure) {
    report_failure(kOrders, failure);
    return 2;
  }
}

int run_delegate_command(std::string_view argument) {
  if (argument == "--help" || argument == "-h") {
    fmt::print(
        "As root, with a shell's PID: let its user make the cgroups for limits\n"
        "Usage: glovebox delegate-cgroups PID\n\nExample: sudo glovebox delegate-cgroups $$\n");
    return 0;
  }
  try {
    pid_t pid = 0;
    const auto [end, error] = std::from_chars(argument.begin(), argument.end(), pid);
    if (error != std::errc() || end != argument.end() || pid <= 0) {
      throw Failure("usage: sudo glovebox delegate-cgroups PID");
    }
    for (const auto& folder : delegate_cgroups(pid)) fmt::print("delegated {}\n", folder.string());
    return 0;
  } catch (const std::exception& failure) {
    fmt::print(stderr, "glovebox: {}\n", failure.what());
    return 2;
  }
}

}  // namespace

std::optional<int> run_launcher_if_asked(int argc, char** argv) {
  if (argc < 2) return std::nullopt;
  const std::string_view command = argv[1];
  if (command == kLauncherArgument) return run_keeper();
  if (command == "delegate-cgroups") return run_delegate_command(argc == 3 ? argv[2] : "");
  return std::nullopt;
}

}  // namespace glovebox::executor
