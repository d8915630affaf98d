// Times the executor, with every control on, beside `bwrap --unshare-all` on the same interpreter and environment.
// Jobs run one at a time and back to back, hundreds of them against three spares, so the work of building and
// destroying sandboxes is inside the measure. Exits with 1 if a target is missed.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <functional>

#include "executor/backends.h"
#include "executor/confine/system.h"
#include "executor/job_plan.h"

namespace glovebox::executor {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kUntimedJobs = 5;  // start the template, and fill the page cache for both sides

struct Workload {
  std::string_view name;
  std::string_view language;
  std::string_view code;  // prints 42 as its last act
  int jobs;
  double target;  // times faster than bubblewrap
};

constexpr std::array<Workload, 3> kWorkloads = {{
    {"python", "python", "print(6 * 7)", 1000, 4},
    {"bash", "bash", "echo $((6 * 7))", 1000, 1},
    {"pandas", "python", "import pandas as pd\nprint(pd.DataFrame({'a': [20, 22]})['a'].sum())", 200, 12},
}};

// A kernel of its own costs little for computing, and much for system calls.
constexpr std::array<Workload, 2> kLongerWorkloads = {{
    {"compute", "python", "sum(n * n for n in range(10**7))\nprint(42)", 0, 0},
    {"files", "python", "for n in range(2000):\n    with open(f'/tmp/{n}', 'w') as file: file.write('x')\nprint(42)", 0,
     0},
}};

double ms_between(Clock::time_point from, Clock::time_point to) {
  return std::chrono::duration<double, std::milli>(to - from).count();
}

struct Output final : OutputSink {
  void on_stdout(std::string_view bytes) override {
    if (text.empty()) first_heard = Clock::now();
    text += bytes;
  }
  void on_stderr(std::string_view bytes) override { text += bytes; }

  std::string text;
  Clock::time_point first_heard;
};

using RunOne = std::function<void(Output&)>;

RunOne running_on(Backend& backend, const Job& job) {
  return [&](Output& output) {
    const Outcome outcome = backend.run(job, output);
    if (outcome.status != Status::kOk) throw Failure(outcome.reason + output.text);
  };
}

std::vector<std::string> bubblewrap_command(const Runtime& runtime, const JobPlan& plan) {
  std::vector<std::string> command = {"bwrap", "--unshare-all", "--die-with-parent", "--clearenv"};
  const auto add = [&](std::initializer_list<std::string> words) { command.insert(command.end(), words); };
  // The fewest mounts with which the workloads run, and none of the executor's own Python.
  add({"--ro-bind", "/usr", "/usr", "--ro-bind", "/etc", "/etc", "--proc", "/proc", "--dev", "/dev"});
  for (const std::string folder : {"/bin", "/lib", "/lib64"}) add({"--symlink", "usr" + folder, folder});
  add({"--file", "0", fmt::format("{}/{}", kJobFolder, runtime.source_file), "--chdir", kJobFolder});
  for (const std::string& variable : plan.environment) {
    const std::size_t equals = variable.find('=');
    if (!variable.starts_with("PYTHONPATH="))
      add({"--setenv", variable.substr(0, equals), variable.substr(equals + 1)});
  }
  command.insert(command.end(), plan.command.begin(), plan.command.end());
  return command;
}

void run_bubblewrap(const std::vector<std::string>& command, std::string_view code, Output& output) {
  const Fd source = sealed_file("source", code);
  std::array<int, 2> ends{};
  must(::pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  const Fd read_end(ends[0]);
  Fd write_end(ends[1]);

  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  ::posix_spawn_file_actions_adddup2(&files, source.get(), STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&files, write_end.get(), STDOUT_FILENO);
  pid_t child = 0;
  const int error = ::posix_spawnp(&child, "bwrap", &files, nullptr, c_strings(command).data(), environ);
  ::posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw_errno("cannot start bwrap", error);

  write_end.reset();
  std::array<char, 4096> buffer{};
  while (const std::size_t count = read_some(read_end.get(), buffer)) output.on_stdout({buffer.data(), count});
  int status = 0;
  if (::waitpid(child, &status, 0) != child || status != 0) throw Failure("a job failed under bwrap");
}

// Of the whole host, because the kernel takes namespaces down on threads of its own.
double host_cpu_ms() {
  std::ifstream stat("/proc/stat");
  std::string label;
  double user = 0, nice = 0, system = 0, idle = 0, waiting = 0, irq = 0, soft_irq = 0;
  stat >> label >> user >> nice >> system >> idle >> waiting >> irq >> soft_irq;
  return (user + nice + system + irq + soft_irq) * 1000 / static_cast<double>(::sysconf(_SC_CLK_TCK));
}

// Prints a row, and returns the sustained mean.
double measure(const Workload& workload, std::string_view side, const RunOne& run_one) {
  std::vector<double> times;
  double until_output = 0;
  const auto time_one = [&] {
    Output output;
    const auto start = Clock::now();
    run_one(output);
    times.push_back(ms_between(start, Clock::now()));
    until_output += ms_between(start, output.first_heard);
    if (output.text != "42\n") throw Failure(fmt::format("a job printed: {}", output.text));
  };
  time_one();
  const double first = times.front();
  for (int i = 1; i < kUntimedJobs; ++i) time_one();
  times.clear();
  until_output = 0;

  const double cpu_before = host_cpu_ms();
  const auto start = Clock::now();
  for (int i = 0; i < workload.jobs; ++i) time_one();
  const double mean = ms_between(start, Clock::now()) / workload.jobs;
  const double cpu = (host_cpu_ms() - cpu_before) / workload.jobs;
  until_output /= workload.jobs;
  std::ranges::sort(times);
  fmt::print("{:8}{:10}{:6}{:9.2f}{:9.2f}{:9.2f}{:11.2f}{:9.2f}{:10.2f}{:9.1f}\n", workload.name, side, workload.jobs,
             mean, times[times.size() / 2], times[times.size() * 99 / 100], until_output, mean - until_output, cpu,
             first);
  std::fflush(stdout);
  return mean;
}

bool compare(const Workload& workload) {
  const Options options{.runtimes = or_throw(load_runtimes({}))};
  const Runtime& runtime = *std::ranges::find(options.runtimes, workload.language, &Runtime::name);
  const Job job{.language = workload.language, .code = workload.code};

  std::unique_ptr<Backend> backend = make_namespace_backend(options);
  const double ours = measure(workload, "glovebox", running_on(*backend, job));
  backend.reset();

  const std::vector<std::string> command = bubblewrap_command(runtime, plan_job(runtime, job));
  const double theirs = measure(workload, "bwrap", [&](Output& output) { run_bubblewrap(command, job.code, output); });
  const bool met = theirs / ours >= workload.target;
  fmt::print("{:8}{:.2f} times as fast; the target of {} is {}\n\n", workload.name, theirs / ours, workload.target,
             met ? "met" : "MISSED");
  return met;
}

// There is no target: this is the price of each, in the same run. Fewer jobs do, since each takes longer.
void compare_backends(Workload workload) {
  constexpr int kJobs = 30;
  workload.jobs = kJobs;
  const Job job{.language = workload.language, .code = workload.code, .limits = {.wall_ms = 60'000, .cpu_ms = 60'000}};
  std::map<std::string, double> means;
  for (const std::string name : {"namespaces", "runc", "gvisor"}) {
    Backends backends({.runtimes = or_throw(load_runtimes({}))}, or_throw(load_oci_settings({})), {});
    means[name] = measure(workload, name, running_on(backends.get(name), job));
  }
  fmt::print("{:8}runc takes {:.1f} times as long as namespaces, and gVisor {:.1f}\n\n", workload.name,
             means["runc"] / means["namespaces"], means["gvisor"] / means["namespaces"]);
}

int run_workloads(const std::vector<std::string_view>& names) {
  fmt::print("{:18}{:>6}{:>9}{:>9}{:>9}{:>11}{:>9}{:>10}{:>9}\n", "ms a job", "jobs", "mean", "p50", "p99", "to output",
             "after", "host CPU", "first");
  if (names.size() == 1 && names.front() == "backends") {
    std::ranges::for_each(kWorkloads, compare_backends);
    std::ranges::for_each(kLongerWorkloads, compare_backends);
    return 0;
  }
  std::vector<Workload> chosen;
  for (const std::string_view name : names) {
    const auto workload = std::ranges::find(kWorkloads, name, &Workload::name);
    if (workload == kWorkloads.end())
      throw Failure("usage: bench/executor [python] [bash] [pandas], or bench/executor backends");
    chosen.push_back(*workload);
  }
  if (chosen.empty()) chosen.assign(kWorkloads.begin(), kWorkloads.end());
  return std::ranges::count_if(chosen, compare) == std::ssize(chosen) ? 0 : 1;
}

}  // namespace
}  // namespace glovebox::executor

int main(int argc, char** argv) {
  try {
    if (const auto code = glovebox::executor::run_launcher_if_asked(argc, argv)) return *code;
    return glovebox::executor::run_workloads({argv + 1, argv + argc});
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "executor_bench: %s\n", failure.what());
    return 2;
  }
}
