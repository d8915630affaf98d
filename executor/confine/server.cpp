#include "executor/confine/server.h"

#include <poll.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "executor/confine/system.h"

namespace glovebox::executor {
namespace {

std::int64_t milliseconds(const timeval& time) { return time.tv_sec * 1000 + time.tv_usec / 1000; }

// Chooses the pid namespace of the caller's next children.
void bear_children_beside(int pidfd) { must(::setns(pidfd, CLONE_NEWPID), "choose a pid namespace"); }

}  // namespace

Server::Server(Confinement confinement, int orders, OtherOrders other_orders, Start starter)
    : confinement_(std::move(confinement)),
      orders_(orders),
      other_orders_(std::move(other_orders)),
      start_(starter),
      self_(open_pidfd(::getpid())),
      child_signals_(watch_children()) {}

std::optional<int> Server::serve() {
  std::array<pollfd, 2> watched = {{{.fd = orders_, .events = POLLIN}, {.fd = child_signals_.get(), .events = POLLIN}}};
  while (true) {
    must(TEMP_FAILURE_RETRY(::poll(watched.data(), watched.size(), -1)), "wait for orders");
    if (watched[1].revents != 0) reap();
    if (watched[0].revents == 0) continue;
    auto order = receive_order(orders_);
    if (!order) return std::nullopt;
    if (const auto report = obey(*order)) return report;
  }
}

std::optional<int> Server::obey(Message<Order>& order) {
  // The descriptors did not fit. The worker sees its report socket close.
  if (order.fds.empty()) return std::nullopt;
  try {
    if (order.body.kind == Order::Kind::kStart) return start(order);
    bear_children_beside(self_.get());
    other_orders_(confinement_, order);
  } catch (const std::exception& failure) {
    report_failure(order.fds[kReportFd].get(), failure);
  }
  return std::nullopt;
}

std::optional<int> Server::start(Message<Order>& order) {
  std::vector<Fd>& fds = order.fds;
  const bool unified = order.body.unified_cgroup != 0;
  bear_children_beside(fds[kInitFd].get());
  const pid_t child = unified ? fork_into_cgroup(fds.back().get()) : must(::fork(), "start the job's process");
  if (child != 0) {
    running_[child] = {std::move(fds[kReportFd]), std::move(fds[kInitFd])};
    return std::nullopt;
  }

  const int report = fds[kReportFd].get();
  try {
    if (unified) fds.pop_back();
    start_(confinement_, fds);
    for (Fd& closed : fds) closed.release();
    return report;
  } catch (const std::exception& failure) {
    report_failure(report, failure);
    ::_exit(1);
  }
}

void Server::reap() {
  signalfd_siginfo signal{};
  must(::read(child_signals_.get(), &signal, sizeof signal), "read SIGCHLD");
  int status = 0;
  rusage usage{};
  for (pid_t child = 0; (child = ::wait4(-1, &status, WNOHANG, &usage)) > 0;) {
    const auto job = running_.extract(child);
    if (!job) continue;  // a sandbox's pid 1, or a template
    // An OCI runtime leaves its container running, and that reports its own end.
    if (confinement_.plan.is_oci() && status == 0) {
      send_message(job.mapped().report.get(), Report{.kind = Report::Kind::kReady});
      continue;
    }
    const Exit exit{status, milliseconds(usage.ru_utime) + milliseconds(usage.ru_stime), usage.ru_maxrss};
    send_message(job.mapped().report.get(), Report{.kind = Report::Kind::kExited, .exit = exit});
    kill_by_pidfd(job.mapped().init.get());
  }
}

}  // namespace glovebox::executor
