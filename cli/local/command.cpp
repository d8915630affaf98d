#include "cli/local/command.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <utility>

#include "cli/local/host.h"
#include "core/error.h"

namespace glovebox::cli::local {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// Everything that allocates is done before the fork, since the caller may have other threads.
class Launch {
 public:
  Launch(const Command& command, const Log& log)
      : command_(command),
        arguments_(pointers_to(command.arguments)),
        environment_(pointers_to(command.environment)),
        input_(::memfd_create("input", MFD_CLOEXEC)),
        log_(log.fd()) {
    if (!input_) throw_errno("cannot create a program's input");
    write_all(input_.get(), command.input);
    ::lseek(input_.get(), 0, SEEK_SET);
    if (!command.lent_folder.empty()) lent_ = open_or_throw(command.lent_folder, O_PATH | O_DIRECTORY);
  }

  // In the child. A `guardian` other than 0 is its parent, which it must not outlive.
  [[noreturn]] void exec(pid_t guardian) const {
    ::setsid();
    reset_signals();
    arrange_descriptors();
    if (::chdir(command_.folder.c_str()) != 0) give_up("cannot enter the working folder of ");
    if (const auto& account = command_.account) {
      if (::setgroups(0, nullptr) != 0 || ::setgid(account->gid) != 0 || ::setuid(account->uid) != 0) {
        give_up("cannot change to an unprivileged account for ");
      }
    }
    // After the change of account, which clears it.
    if (guardian != 0 && (::prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || ::getppid() != guardian)) ::_exit(127);
    ::execve(arguments_[0], arguments_.data(), environment_.data());
    give_up("cannot run ");
  }

 private:
  static void reset_signals() {
    for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
    sigset_t none;
    ::sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
  }

  void arrange_descriptors() const {
    std::array sources = {input_.get(), log_, log_, lent_.get()};
    const int count = lent_ ? 4 : 3;
    // A source may itself have one of the low numbers, so all move out of the way first.
    for (int i = 0; i < count; ++i) sources[i] = ::fcntl(sources[i], F_DUPFD, count);
    for (int i = 0; i < count; ++i) {
      if (::dup2(sources[i], i) < 0) ::_exit(127);
    }
    ::closefrom(count);
  }

  [[noreturn]] void give_up(const char* action) const {
    for (const char* part : {action, command_.arguments[0].c_str(), ": ", ::strerrordesc_np(errno), "\n"}) {
      if (::write(STDERR_FILENO, part, std::strlen(part)) < 0) break;
    }
    ::_exit(127);
  }

  const Command& command_;
  std::vector<char*> arguments_;
  std::vector<char*> environment_;
  Fd input_;
  Fd lent_;
  int log_;
};

pid_t fork_or_throw() {
  const pid_t pid = ::fork();
  if (pid < 0) throw_errno("cannot start a process");
  return pid;
}

bool exits_well(pid_t child) {
  int status = 0;
  if (TEMP_FAILURE_RETRY(::waitpid(child, &status, 0)) < 0) throw_errno("cannot wait for a process");
  return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

// In the detached process: gives its pid, and waits for leave to go on. If the caller dies instead, the channel ends.
bool is_released(int channel) {
  const pid_t pid = ::getpid();
  char leave = 0;
  return ::write(channel, &pid, sizeof pid) == sizeof pid && TEMP_FAILURE_RETRY(::read(channel, &leave, 1)) == 1;
}

}  // namespace

bool succeeds(const Command& command, const Log& log) {
  const Launch launch(command, log);
  const pid_t self = ::getpid();
  const pid_t child = fork_or_throw();
  if (child == 0) launch.exec(self);
  return exits_well(child);
}

void run(const Command& command, const std::filesystem::path& log, std::string_view problem) {
  if (const Log output(log); !succeeds(command, output)) output.report(problem);
}

Process detach(const Command& command, const Log& log, const std::function<void(const Process&)>& remember) {
  const Launch launch(command, log);
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) throw_errno("cannot start a process");
  Fd ours(ends[0]);
  Fd theirs(ends[1]);

  const pid_t go_between = fork_or_throw();
  if (go_between == 0) {
    ours.reset();
    if (::_Fork() == 0 && is_released(theirs.get())) launch.exec(0);
    ::_exit(0);
  }
  theirs.reset();
  exits_well(go_between);

  pid_t pid = 0;
  read_some(ours.get(), {reinterpret_cast<char*>(&pid), sizeof pid});
  std::optional<Process> process = Process::with_pid(pid);
  if (!process) throw Failure(fmt::format("cannot start a process for {}", command.arguments[0]));
  remember(*process);
  if (::send(ours.get(), "y", 1, MSG_NOSIGNAL) != 1) throw_errno("cannot start a process");
  return std::move(*process);
}

}  // namespace glovebox::cli::local
