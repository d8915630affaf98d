#include "cli/local/process.h"

#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cli/local/host.h"
#include "core/files.h"
#include "core/text.h"

namespace glovebox::cli::local {

std::optional<Process> Process::with_pid(int pid) {
  if (pid <= 0) return std::nullopt;
  Fd pidfd(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
  if (!pidfd) {
    // The last two mean that the number now belongs to a thread.
    if (errno == ESRCH || errno == EINVAL || errno == ENOENT) return std::nullopt;
    throw_errno(fmt::format("cannot watch process {} (Linux 5.3 or later is needed)", pid));
  }

  const Expected<std::string> stat = read_file(fmt::format("/proc/{}/stat", pid));
  if (!stat) return std::nullopt;
  // The program's name, in parentheses, may hold anything. The start time is the 20th field after it.
  const std::string started = split(stat->substr(stat->rfind(')') + 2), ' ').at(19);
  const std::string boot = read_file("/proc/sys/kernel/random/boot_id").value_or("");
  Process process(pid, fmt::format("{} {} {}", pid, started, trim(boot)), std::move(pidfd));

  // Asked last: if it still lives, what was read above was its own.
  if (process.ends_within({})) return std::nullopt;
  return process;
}

std::optional<Process> Process::with_identity(std::string_view identity) {
  std::optional<Process> process = with_pid(leading_number(identity));
  if (process && process->identity() != identity) return std::nullopt;
  return process;
}

void Process::signal(int number) const {
  if (::syscall(SYS_pidfd_send_signal, pidfd_.get(), number, nullptr, 0) != 0 && errno != ESRCH) {
    throw_errno(fmt::format("cannot signal process {}", pid_));
  }
}

bool Process::ends_within(std::chrono::milliseconds time) const {
  pollfd watch{.fd = pidfd_.get(), .events = POLLIN};
  const auto ready = TEMP_FAILURE_RETRY(::poll(&watch, 1, static_cast<int>(time.count())));
  if (ready < 0) throw_errno(fmt::format("cannot watch process {}", pid_));
  return ready > 0;
}

}  // namespace glovebox::cli::local
