#include "executor/confine/system.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/sched.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "core/door.h"

namespace glovebox::executor {

int must(long result, std::string_view action, Control control) {
  if (result >= 0) return static_cast<int>(result);
  const std::string cause = errno_text();
  throw ControlFailure(control, fmt::format("cannot {}: {}", action, cause));
}

pid_t fork_into_namespaces(int namespaces) {
  return must(::syscall(SYS_clone, namespaces | SIGCHLD, nullptr, nullptr, nullptr, nullptr), "create namespaces");
}

// The child may go on to run threads without an exec, so it needs what the C library's own fork() would give it: its
// new thread id in the library's cache, and its list of robust mutexes.
pid_t fork_into_cgroup(int cgroup_folder) {
  constexpr std::string_view kAction = "start a process in its cgroup";
  pid_t* cached_thread_id = nullptr;
  if (::prctl(PR_GET_TID_ADDRESS, &cached_thread_id) != 0) {  // a kernel built without checkpoint and restore
    const pid_t child = must(::fork(), kAction, Control::kMemoryLimit);
    if (child == 0 && !write_setting(cgroup_folder, "cgroup.procs", "0")) ::raise(SIGKILL);
    return child;
  }
  void* robust_list = nullptr;
  std::size_t robust_size = 0;
  ::syscall(SYS_get_robust_list, 0, &robust_list, &robust_size);

  clone_args arguments{};
  arguments.flags = CLONE_INTO_CGROUP | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID;
  arguments.child_tid = reinterpret_cast<std::uintptr_t>(cached_thread_id);
  arguments.exit_signal = SIGCHLD;
  arguments.cgroup = static_cast<std::uint64_t>(cgroup_folder);
  const pid_t child = must(::syscall(SYS_clone3, &arguments, sizeof arguments), kAction, Control::kMemoryLimit);
  if (child == 0) ::syscall(SYS_set_robust_list, robust_list, robust_size);
  return child;
}

Fd open_pidfd(pid_t pid) { return Fd(must(::syscall(SYS_pidfd_open, pid, 0), "open a pidfd")); }

void kill_by_pidfd(int pidfd) noexcept { ::syscall(SYS_pidfd_send_signal, pidfd, SIGKILL, nullptr, 0); }

bool wait_readable(int fd, std::chrono::milliseconds patience) noexcept {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  pollfd watched{.fd = fd, .events = POLLIN};
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    const int ready = ::poll(&watched, 1, static_cast<int>(std::max<std::int64_t>(left.count(), 0)));
    if (ready >= 0 || errno != EINTR) return ready > 0;
  }
}

void close_all_except(std::vector<int> kept) {
  std::sort(kept.begin(), kept.end());
  unsigned first = 0;
  for (const int fd : kept) {
    const auto next = static_cast<unsigned>(fd);
    if (next > first) must(::close_range(first, next - 1, 0), "close descriptors");
    first = next + 1;
  }
  must(::close_range(first, ~0U, 0), "close descriptors");
}

bool write_setting(int folder, const char* name, std::string_view value) noexcept {
  Fd file(::openat(folder, name, O_WRONLY | O_CLOEXEC));
  const bool written = file && TEMP_FAILURE_RETRY(::write(file.get(), value.data(), value.size())) >= 0;
  const int cause = errno;
  file.reset();
  errno = cause;
  return written;
}

void lower_limit(int resource, rlim_t value) {
  rlimit limit{};
  must(::getrlimit(resource, &limit), "read a resource limit");
  limit.rlim_cur = limit.rlim_max = std::min(value, limit.rlim_max);
  must(::setrlimit(resource, &limit), "set a resource limit");
}

Fd listen_at_door() {
  Fd door(must(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "open a socket"));
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(kDoorPort), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  must(::bind(door.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "bind the proxy's port");
  must(::listen(door.get(), 256), "listen at the proxy's port");
  return door;
}

Fd watch_children() {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGCHLD);
  must(::sigprocmask(SIG_BLOCK, &signals, nullptr), "block SIGCHLD");
  return Fd(must(::signalfd(-1, &signals, SFD_CLOEXEC), "watch child processes"));
}

void unblock_signals() {
  sigset_t none;
  ::sigemptyset(&none);
  must(::sigprocmask(SIG_SETMASK, &none, nullptr), "unblock signals");
}

void drop_privileges() {
  for (int capability = 0; ::prctl(PR_CAPBSET_READ, capability) >= 0; ++capability) {
    must(::prctl(PR_CAPBSET_DROP, capability), "empty the capability bounding set", Control::kNoPrivileges);
  }
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  must(::syscall(SYS_capset, &header, none.data()), "drop capabilities", Control::kNoPrivileges);
  must(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "forbid new privileges", Control::kNoPrivileges);
}

}  // namespace glovebox::executor
