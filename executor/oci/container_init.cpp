// A container's pid 1. It is linked statically, so that it runs in any image.
//
// Its stdin is the report socket. Everything of the job comes over that, after the container is up: so no secret is
// written to a bundle, a container can be started ahead of its job, and the runtime's errors are not the job's stderr.
// Its child becomes the job by the steps of confine.h. It stays to reap orphans and to report how the job ended.
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cctype>
#include <csignal>
#include <filesystem>

#include "executor/confine/confine.h"
#include "executor/confine/protocol.h"
#include "executor/confine/system.h"
#include "executor/oci/bridge.h"

namespace glovebox::executor {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

// A count takes gVisor some milliseconds, for which the job pays.
constexpr std::chrono::milliseconds kCountEvery{2000};

[[noreturn]] void become_job(const LauncherPlan& plan, const Message<Order>& order, int report) {
  must(::setsid(), "start a session");
  // A kernel of its own tells nobody of a refusal. So it lets in one too many, besides pid 1, and that one is counted.
  if (order.body.processes > 0) lower_limit(RLIMIT_NPROC, static_cast<rlim_t>(order.body.processes) + 2);
  {
    const Fd proc(must(::open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC), "open /proc"));
    enter_user_namespace(proc.get(), 0, kJobId);
  }
  restrain(plan, report, order.fds[kContainerOutFd].get(), order.fds[kContainerErrFd].get());
  send_unobserved(report, Report::Kind::kReady);
  execute_job(await_job(report), report);
}

void block_all_signals() {
  sigset_t all;
  ::sigfillset(&all);
  must(::sigprocmask(SIG_BLOCK, &all, nullptr), "block signals");
}

std::int64_t count_tasks() {
  std::int64_t count = -1;  // this one is not the job's
  std::error_code gone;
  for (fs::directory_iterator process("/proc", gone), end; process != end; process.increment(gone)) {
    if (std::isdigit(static_cast<unsigned char>(process->path().filename().native()[0])) == 0) continue;
    for (fs::directory_iterator task(process->path() / "task", gone); task != end; task.increment(gone)) ++count;
  }
  return count;
}

class Init {
 public:
  Init(Fd child_signals, std::int64_t most_processes)
      : child_signals_(std::move(child_signals)), most_processes_(most_processes) {}

  Exit wait_for(pid_t job, Bridge* bridge) {
    while (true) {
      std::vector<pollfd> watched = {{child_signals_.get(), POLLIN}};
      if (bridge != nullptr) bridge->add_interest(watched);
      const int patience = most_processes_ > 0 && exit_.crowded == 0 ? static_cast<int>(kCountEvery.count()) : -1;
      must(TEMP_FAILURE_RETRY(::poll(watched.data(), watched.size(), patience)), "wait for the job");
      if (Clock::now() >= next_count_) count();
      if (watched[0].revents != 0 && reap(job)) return exit_;
      if (bridge != nullptr) bridge->step();
    }
  }

 private:
  void count(std::int64_t ended = 0) {
    if (most_processes_ > 0 && exit_.crowded == 0 && count_tasks() + ended > most_processes_) exit_.crowded = 1;
    next_count_ = Clock::now() + kCountEvery;
  }

  // True once the job's first process has ended.
  bool reap(pid_t job) {
    signalfd_siginfo signal{};
    must(::read(child_signals_.get(), &signal, sizeof signal), "read SIGCHLD");
    while (true) {
      const pid_t child = ::waitpid(-1, &exit_.wait_status, WNOHANG);
      if (child <= 0) return false;
      if (child != job) continue;
      count(/*ended=*/1);
      return true;
    }
  }

  Fd child_signals_;
  std::int64_t most_processes_;
  Clock::time_point next_count_ = Clock::now() + kCountEvery;
  Exit exit_;
};

void run(int report) {
  auto order = receive_order(report);
  if (!order || order->fds.size() < kContainerBridgeFd) throw Failure("the container's descriptors did not arrive");
  const LauncherPlan plan = read_launcher_plan(order->fds[kContainerPlanFd].get());
  std::optional<Bridge> bridge;
  if (order->fds.size() > kContainerBridgeFd) bridge.emplace(std::move(order->fds[kContainerBridgeFd]));
  Init init(watch_children(), order->body.processes);

  const pid_t job = must(::fork(), "start the job's process");
  if (job == 0) become_job(plan, *order, report);
  order->fds.clear();
  block_all_signals();  // gVisor lets the job's reach its pid 1
  must(::prctl(PR_SET_DUMPABLE, 0), "hide from the job", Control::kNoPrivileges);
  drop_privileges();
  send_message(report, Report{.kind = Report::Kind::kExited, .exit = init.wait_for(job, bridge ? &*bridge : nullptr)});
}

}  // namespace
}  // namespace glovebox::executor

int main() {
  const int report = ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  try {
    glovebox::executor::run(report);
    return 0;
  } catch (const std::exception& failure) {
    glovebox::executor::report_failure(report, failure);
    return 1;
  }
}
