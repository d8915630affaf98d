#include "executor/observe/observer.h"

#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>
#include <ctime>

#include "executor/confine/protocol.h"
#include "executor/syscall_filter.h"

namespace glovebox::executor {
namespace {

// The kernel sends no more in one call.
constexpr std::uint32_t kMostMessages = 1024;

std::chrono::nanoseconds thread_cpu_time() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

// From Linux 6.6 the caller and the worker can take turns on one core. An older kernel refuses, and is only slower.
void ask_for_direct_wakeups(int listener) { ::ioctl(listener, SECCOMP_IOW(4, __u64), 1UL); }

Caller caller_of(const seccomp_notif& call) { return Caller(static_cast<pid_t>(call.pid)); }

// Calls that libraries make to learn what the kernel offers, and do without.
bool is_probe(const seccomp_notif& call) {
  switch (call.data.nr) {
    case SYS_io_uring_setup:
      return caller_of(call).program_name().starts_with("node");
    case SYS_socket:
      return static_cast<std::uint32_t>(call.data.args[0]) <= AF_NETLINK;
    default:
      return call.data.nr == SYS_name_to_handle_at;
  }
}

}  // namespace

bool Observer::hear(int report) {
  while (true) {
    Report next;
    const ssize_t size = ::recv(report, &next, sizeof next, MSG_PEEK | MSG_DONTWAIT);
    if (size < 0 && (errno == ECONNRESET || errno == EINTR)) continue;
    if (size < 0) return errno != EAGAIN;
    if (size != sizeof next || !next.is_notice()) return true;

    auto notice = receive_report(report);
    if (next.kind == Report::Kind::kExecuting) {
      own_exec_is_next_ = true;
    } else if (!notice || notice->fds.empty()) {
      throw Failure("the worker has too many open files");
    } else {
      listener_ = std::move(notice->fds.front());
      ask_for_direct_wakeups(listener());
    }
  }
}

void Observer::answer_one() {
  const auto began = thread_cpu_time();
  seccomp_notif call{};
  // Either step finds nothing if a signal has taken the caller out of its call.
  if (::ioctl(listener(), SECCOMP_IOCTL_NOTIF_RECV, &call) == 0) {
    seccomp_notif_resp answer{.id = call.id, .error = -note(call)};
    if (answer.error == 0) answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    const auto sent = TEMP_FAILURE_RETRY(::ioctl(listener(), SECCOMP_IOCTL_NOTIF_SEND, &answer));
    if (sent != 0 && errno != ENOENT) throw_errno("cannot answer a system call of the job");
  } else if (errno != ENOENT && errno != EINTR) {
    throw_errno("cannot observe the job");
  }
  spent_ += thread_cpu_time() - began;
}

bool Observer::still_waits(const seccomp_notif& call) const {
  return TEMP_FAILURE_RETRY(::ioctl(listener(), SECCOMP_IOCTL_NOTIF_ID_VALID, &call.id)) == 0;
}

// Gives the error with which to refuse the call, or 0 if it may go on.
int Observer::note(const seccomp_notif& call) {
  const auto& arguments = call.data.args;
  switch (call.data.nr) {
    case SYS_execve:
      if (!std::exchange(own_exec_is_next_, false)) note_program(call, "execve", arguments[0]);
      return 0;
    case SYS_execveat:
      note_program(call, "execveat", arguments[1]);
      return 0;
    case SYS_connect:
      note_address(call, "connect", arguments[1], arguments[2]);
      return 0;
    case SYS_sendto:
      note_address(call, "sendto", arguments[4], arguments[5]);
      return 0;
    case SYS_sendmsg:
      note_message(call, "sendmsg", arguments[1]);
      return 0;
    case SYS_sendmmsg:
      for (std::uint32_t i = 0; i < std::min(static_cast<std::uint32_t>(arguments[2]), kMostMessages); ++i) {
        note_message(call, "sendmmsg", arguments[1] + i * sizeof(mmsghdr));
      }
      return 0;
    default:
      return note_denial(call);
  }
}

int Observer::note_denial(const seccomp_notif& call) {
  const std::string name = system_call_name(call.data.nr);
  denials_.add({Act::kSystemCall, name, name, 1, is_probe(call)});
  return denial_error(name);
}

void Observer::note_program(const seccomp_notif& call, std::string_view name, std::uint64_t path) {
  std::string program = caller_of(call).path_at(path).value_or(kUnknownTarget);
  if (program.empty() && call.data.nr == SYS_execveat) {
    program = fmt::format("/proc/self/fd/{}", static_cast<int>(call.data.args[0]));
  }
  if (still_waits(call)) programs_.add({Act::kExecute, std::string(name), std::move(program)});
}

void Observer::note_address(const seccomp_notif& call, std::string_view name, std::uint64_t address,
                            std::uint64_t size) {
  const Caller caller = caller_of(call);
  const auto bytes =
      caller.bytes_at(address, std::min<std::size_t>(static_cast<std::uint32_t>(size), sizeof(sockaddr_storage)));
  if (!still_waits(call)) return;
  if (!bytes) return dials_.add_unknown(name);
  if (const auto destination = parse_destination(*bytes, call.data.nr != SYS_connect)) {
    dials_.add(caller, name, static_cast<int>(call.data.args[0]), *destination);
  }
}

void Observer::note_message(const seccomp_notif& call, std::string_view name, std::uint64_t header) {
  msghdr message{};
  const auto bytes = caller_of(call).bytes_at(header, sizeof message);
  if (bytes) {
    std::memcpy(&message, bytes->data(), sizeof message);
  } else if (still_waits(call)) {
    dials_.add_unknown(name);
  }
  if (message.msg_name != nullptr) {
    note_address(call, name, reinterpret_cast<std::uintptr_t>(message.msg_name), message.msg_namelen);
  }
}

Behaviour Observer::behaviour() const {
  Behaviour behaviour;
  denials_.copy_to(behaviour);
  dials_.copy_to(behaviour);
  programs_.copy_to(behaviour);
  return behaviour;
}

}  // namespace glovebox::executor
