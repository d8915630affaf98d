#include "executor/sandbox.h"

#include <fcntl.h>
#include <unistd.h>

#include <tuple>

#include "executor/confine/system.h"

namespace glovebox::executor {
namespace {

Fd order_sandbox(const Recipe& recipe) {
  auto [near_end, far_end] = make_channel();
  // Neither the source file nor the decoys are counted against the job.
  Order order{
      .kind = Order::Kind::kPrepare, .disk_bytes = recipe.limits.disk_mb << 20, .inodes = recipe.limits.inodes + 1};
  if (recipe.tripwires) {
    order.disk_bytes += Decoys::kFiles * ::getpagesize();
    order.inodes += Decoys::kInodes;
  }
  recipe.launcher->send(order, std::array{far_end.get()});
  return std::move(near_end);
}

struct OutputPipe {
  explicit OutputPipe(const Identity& writer) {
    std::array<int, 2> ends{};
    must(::pipe2(ends.data(), O_CLOEXEC), "make a pipe");
    read_end.reset(ends[0]);
    write_end.reset(ends[1]);
    must(::fcntl(read_end.get(), F_SETFL, O_NONBLOCK), "set up a pipe");
    // `> /dev/stderr` opens the pipe anew, which only its owner may do.
    must(::fchown(write_end.get(), writer.uid, writer.gid), "give the job its pipe", Control::kNoPrivileges);
  }

  Fd read_end;
  Fd write_end;
};

}  // namespace

bool Recipe::matches(const Recipe& other) const {
  const auto built_in = [](const Limits& each) {
    return std::tie(each.memory_mb, each.processes, each.disk_mb, each.cpu_percent, each.inodes);
  };
  return launcher == other.launcher && warm == other.warm && tripwires == other.tripwires &&
         built_in(limits) == built_in(other.limits);
}

// The cgroups are made while the launcher builds the rest.
Sandbox::Sandbox(Recipe recipe)
    : recipe_(std::move(recipe)),
      lifeline_(order_sandbox(recipe_)),
      cgroup_(recipe_.launcher->make_job_cgroup(recipe_.limits)),
      decoys_(recipe_.tripwires) {
  std::vector<Fd> fds = await_ready(lifeline_.get()).fds;
  if (fds.size() != kReadyFdCount) throw Failure("the worker has too many open files");
  init_ = std::move(fds[kReadyInitFd]);
  disk_ = std::move(fds[kReadyDiskFd]);
  folder_.reset(must(::openat(disk(), kJobFolderOnDisk, O_RDONLY | O_DIRECTORY | O_CLOEXEC), "open the job's folder"));
  order_process();
  decoys_.plant(disk(), recipe_.launcher->job_identity());
}

void Sandbox::order_process() {
  auto [report, far_report] = make_channel();
  OutputPipe out(recipe_.launcher->job_identity());
  OutputPipe err(recipe_.launcher->job_identity());
  const std::vector<Fd> tasks_files = cgroup_.open_tasks_files();
  const std::optional<int> unified = cgroup_.unified_folder();

  std::vector<int> fds = {far_report.get(), init_.get(), out.write_end.get(), err.write_end.get()};
  for (const Fd& tasks : tasks_files) fds.push_back(tasks.get());
  if (unified) fds.push_back(*unified);
  const Order order{.kind = Order::Kind::kStart, .unified_cgroup = unified ? 1 : 0};
  recipe_.warm ? recipe_.warm->send(order, fds) : recipe_.launcher->send(order, fds);
  job_ = {std::move(report), std::move(out.read_end), std::move(err.read_end)};
}

bool Sandbox::waiting() { return !observer_.hear(job_.report.get()); }

const StartedJob& Sandbox::start(const JobPlan& plan, std::string_view stdin_text) {
  const Fd plan_file = write_plan(plan);
  // A file, so that nobody has to feed it and it cannot deadlock against output.
  const Fd input = sealed_file("stdin", stdin_text);
  const bool sent =
      send_message(job_.report.get(), {.kind = Order::Kind::kRun}, std::array{plan_file.get(), input.get()});
  // If the process has gone, its report says why.
  if (!sent && errno != EPIPE && errno != ECONNRESET) throw_errno("cannot pass the job to its sandbox");
  return job_;
}

// A pid 1 does not finish dying until every other process in its namespace is gone.
bool Sandbox::end() noexcept {
  if (wait_readable(init_.get(), {})) return true;
  kill_by_pidfd(init_.get());
  cgroup_.lift_cpu_share();
  return wait_readable(init_.get(), std::chrono::seconds(60));
}

}  // namespace glovebox::executor
