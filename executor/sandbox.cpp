#include "executor/sandbox.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <tuple>

#include "core/text.h"
#include "executor/confine/system.h"
#include "executor/doors.h"

namespace glovebox::executor {
namespace {

constexpr std::chrono::seconds kPatience{60};

// A kernel of its own takes several of the host's tasks for each of the job's, and limits the job's itself.
constexpr std::int64_t kHostTasksPerProcess = 32;
constexpr std::int64_t kSpareHostTasks = 128;

bool listens(const Recipe& recipe) { return recipe.door && !recipe.launcher->host().has_own_kernel(); }

Fd order_sandbox(const Recipe& recipe) {
  auto [near_end, far_end] = make_channel();
  // Neither the source file nor the decoys are counted against the job.
  Order order{
      .kind = Order::Kind::kPrepare, .disk_bytes = recipe.limits.disk_mb << 20, .inodes = recipe.limits.inodes + 1};
  order.door = listens(recipe) ? 1 : 0;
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
  return launcher == other.launcher && warm == other.warm && tripwires == other.tripwires && door == other.door &&
         built_in(limits) == built_in(other.limits);
}

// The cgroups are made while the launcher builds the rest.
Sandbox::Sandbox(Recipe recipe)
    : recipe_(std::move(recipe)),
      lifeline_(order_sandbox(recipe_)),
      cgroup_(recipe_.launcher->make_job_cgroup()),
      decoys_(recipe_.tripwires) {
  const bool in_container = recipe_.launcher->host().container.has_value();
  if (!in_container) cgroup_.limit(recipe_.limits);
  std::vector<Fd> fds = await_ready(lifeline_.get()).fds;
  if (fds.size() != kReadyDoorFd + (listens(recipe_) ? 1 : 0)) throw Failure("the worker has too many open files");
  init_ = std::move(fds[kReadyInitFd]);
  disk_ = std::move(fds[kReadyDiskFd]);
  folder_.reset(must(::openat(disk(), kJobFolderOnDisk, O_RDONLY | O_DIRECTORY | O_CLOEXEC), "open the job's folder"));
  if (listens(recipe_)) door_ = listening_door(std::move(fds[kReadyDoorFd]));

  OutputPipe out(recipe_.launcher->job_identity());
  OutputPipe err(recipe_.launcher->job_identity());
  job_.out = std::move(out.read_end);
  job_.err = std::move(err.read_end);
  try {
    if (in_container) {
      start_container(out.write_end.get(), err.write_end.get());
    } else {
      order_process(out.write_end.get(), err.write_end.get());
    }
    decoys_.plant(disk(), recipe_.launcher->job_identity());
  } catch (const Failure&) {
    end();  // or its cgroups could not be removed
    throw;
  }
}

void Sandbox::order_process(int out, int err) {
  auto [report, far_report] = make_channel();
  const std::vector<Fd> tasks_files = cgroup_.open_tasks_files();
  const std::optional<int> unified = cgroup_.unified_folder();

  std::vector<int> fds = {far_report.get(), init_.get(), out, err};
  for (const Fd& tasks : tasks_files) fds.push_back(tasks.get());
  if (unified) fds.push_back(*unified);
  const Order order{.kind = Order::Kind::kStart, .unified_cgroup = unified ? 1 : 0};
  recipe_.warm ? recipe_.warm->send(order, fds) : recipe_.launcher->send(order, fds);
  job_.report = std::move(report);
}

void Sandbox::start_container(int out, int err) {
  const Host& host = recipe_.launcher->host();
  OutputPipe errors(host.job_identity);
  runtime_errors_ = std::move(errors.read_end);
  order_process(errors.write_end.get(), errors.write_end.get());

  const Fd plan = write_plan({.controls = host.controls,
                              .syscall_filter = host.syscall_filter,
                              .container = {.own_kernel = host.has_own_kernel()}});
  std::vector<int> fds = {plan.get(), out, err};
  Order order{.kind = Order::Kind::kSetUp};
  Limits limits = recipe_.limits;
  auto [near_bridge, far_bridge] = make_channel();
  if (host.has_own_kernel()) {
    // There the pipes are another user's, and the job has to be able to open them anew.
    for (const int pipe : {out, err}) must(::fchmod(pipe, 0666), "give the job its pipe");
    if (host.controls.has(Control::kProcessLimit)) order.processes = limits.processes;
    limits.processes = limits.processes * kHostTasksPerProcess + kSpareHostTasks;
    if (recipe_.door) {
      fds.push_back(far_bridge.get());
      door_ = bridged_door(std::move(near_bridge));
    }
  }
  send_message(job_.report.get(), order, fds);  // if the runtime has gone, its errors say why
  await_container();
  cgroup_.limit_container(limits);
}

// The job's process says that it is ready, and the launcher that the runtime's command has ended, in either order.
void Sandbox::await_container() {
  const int socket = job_.report.get();
  for (int awaited = 2; awaited > 0;) {
    if (!wait_readable(socket, kPatience)) throw Failure("the OCI runtime does not start its container and detach");
    if (!observer_.hear(socket)) continue;
    const auto report = receive_report(socket);
    if (!report || report->body.kind != Report::Kind::kReady) {
      throw Failure(fmt::format("the OCI runtime did not start its container: {}", runtime_errors()));
    }
    --awaited;
  }
}

std::string Sandbox::runtime_errors() const {
  std::array<char, 1024> buffer{};
  const ssize_t count = std::max<ssize_t>(::read(runtime_errors_.get(), buffer.data(), buffer.size()), 0);
  return std::string(trim({buffer.data(), static_cast<std::size_t>(count)}));
}

Exit Sandbox::receive_exit() const {
  const int socket = job_.report.get();
  while (const auto report = wait_readable(socket, kPatience) ? receive_report(socket) : std::nullopt) {
    if (!report->body.is_notice()) return report->body.exit;
  }
  // A container that is killed takes with it the process that would have said so.
  if (!runtime_errors_ || !recipe_.launcher->alive()) {
    throw Failure("the launcher or template stopped while the job was running");
  }
  if (const std::string errors = runtime_errors(); !errors.empty()) {
    throw ControlFailure(Control::kNamespaces, fmt::format("the OCI runtime stopped: {}", errors));
  }
  return {.wait_status = W_EXITCODE(0, SIGKILL)};
}

bool Sandbox::waiting() { return !observer_.hear(job_.report.get()); }

const StartedJob& Sandbox::start(const JobPlan& plan, std::string_view stdin_text) {
  if (recipe_.launcher->host().container) cgroup_.forget_cpu_time();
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
  return wait_readable(init_.get(), kPatience);
}

}  // namespace glovebox::executor
