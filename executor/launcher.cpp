#include "executor/launcher.h"

#include <cstdlib>

#include "core/embedded.h"
#include "executor/confine/system.h"
#include "executor/launcher_main.h"

namespace glovebox::embedded {
std::span<const EmbeddedFile> launcher_program();
}  // namespace glovebox::embedded

namespace glovebox::executor {
namespace {

// The worker's environment may hold secrets. The program gets only what it may need in order to load.
std::vector<std::string> launcher_environment() {
  const char* libraries = std::getenv("LD_LIBRARY_PATH");
  if (libraries == nullptr) return {};
  return {fmt::format("LD_LIBRARY_PATH={}", libraries)};
}

// A host may forbid programs that are run from memory. The worker's own does the same work, at a higher cost.
void start_keeper(std::optional<ChildProcess>& keeper, int orders) {
  const auto start = [&](const std::string& program) {
    keeper.emplace(std::vector<std::string>{program, std::string(kLauncherArgument)}, launcher_environment(), orders);
  };
  try {
    const Fd small = sealed_file("glovebox-launcher", embedded::launcher_program().front().content);
    start(std::filesystem::canonical("/proc/self/fd") / std::to_string(small.get()));
  } catch (const std::runtime_error&) {
    start("/proc/self/exe");
  }
}

}  // namespace

Launcher::Launcher(const Host& host, const Runtime& runtime) : host_(host) {
  LauncherPlan plan{host.controls, host.job_identity, runtime.mounts, runtime.system_mounts, host.syscall_filter};
  plan.container = host.container.value_or(ContainerPlan());
  for (const Hierarchy& hierarchy : host.hierarchies) {
    cgroups_.push_back(Cgroup::for_launcher(hierarchy));
    plan.cgroup_folders.push_back(cgroups_.back().where().folder);
  }

  auto [near_end, far_end] = make_channel();
  orders_ = std::move(near_end);
  send({.kind = Order::Kind::kSetUp}, std::array{write_plan(plan).get()});
  start_keeper(keeper_, far_end.get());
  far_end.reset();
  await_ready(orders_.get());
}

Launcher::~Launcher() {
  orders_.reset();
  keeper_->succeeds_within(std::chrono::seconds(10));
}

// After its first report the launcher is silent until it fails.
bool Launcher::alive() const { return !wait_readable(orders_.get(), {}); }

void Launcher::send(const Order& order, std::span<const int> fds) const {
  if (!send_message(orders_.get(), order, fds)) throw_errno("cannot reach the launcher");
}

JobCgroup Launcher::make_job_cgroup() { return {cgroups_, fmt::format("job-{}", ++jobs_)}; }

}  // namespace glovebox::executor
