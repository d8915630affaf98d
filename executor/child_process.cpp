#include "executor/child_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "executor/confine/plan.h"
#include "executor/confine/system.h"

namespace glovebox::executor {
namespace {

struct SpawnSettings {
  SpawnSettings() {
    ::posix_spawn_file_actions_init(&files);
    ::posix_spawnattr_init(&attributes);
  }
  SpawnSettings(const SpawnSettings&) = delete;
  SpawnSettings& operator=(const SpawnSettings&) = delete;
  ~SpawnSettings() {
    ::posix_spawnattr_destroy(&attributes);
    ::posix_spawn_file_actions_destroy(&files);
  }

  posix_spawn_file_actions_t files{};
  posix_spawnattr_t attributes{};
};

void check(int error) {
  if (error != 0) throw_errno("cannot prepare a child process", error);
}

void isolate_files(posix_spawn_file_actions_t& files, int input) {
  check(input >= 0 ? ::posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO)
                   : ::posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0));
  check(::posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0));
  check(::posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO));
  check(::posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1));
  check(::posix_spawn_file_actions_addchdir_np(&files, "/"));
}

void isolate_signals(posix_spawnattr_t& attributes) {
  sigset_t signals;
  ::sigemptyset(&signals);
  check(::posix_spawnattr_setsigmask(&attributes, &signals));
  ::sigfillset(&signals);
  check(::posix_spawnattr_setsigdefault(&attributes, &signals));
  check(::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID));
}

}  // namespace

ChildProcess::ChildProcess(const std::vector<std::string>& command, const std::vector<std::string>& environment,
                           int input) {
  SpawnSettings settings;
  isolate_files(settings.files, input);
  isolate_signals(settings.attributes);
  pid_t pid = 0;
  const int error = ::posix_spawn(&pid, command[0].c_str(), &settings.files, &settings.attributes,
                                  c_strings(command).data(), c_strings(environment).data());
  if (error != 0) throw_errno(fmt::format("cannot start {}", command[0]), error);
  try {
    pidfd_ = open_pidfd(pid);
  } catch (const Failure&) {
    ::kill(pid, SIGKILL);  // not yet reaped, so the pid is still this child's
    TEMP_FAILURE_RETRY(::waitpid(pid, nullptr, 0));
    throw;
  }
}

ChildProcess::~ChildProcess() {
  kill_by_pidfd(pidfd_.get());
  siginfo_t end{};
  TEMP_FAILURE_RETRY(::waitid(P_PIDFD, static_cast<id_t>(pidfd_.get()), &end, WEXITED));
}

bool ChildProcess::succeeds_within(std::chrono::milliseconds patience) noexcept {
  siginfo_t end{};
  return wait_readable(pidfd_.get(), patience) &&
         ::waitid(P_PIDFD, static_cast<id_t>(pidfd_.get()), &end, WEXITED | WNOWAIT) == 0 &&
         end.si_code == CLD_EXITED && end.si_status == 0;
}

}  // namespace glovebox::executor
