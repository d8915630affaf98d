#include "executor/runner.h"

#include <algorithm>
#include <thread>

#include "executor/job_folder.h"
#include "executor/supervisor.h"

namespace glovebox::executor {
namespace {

// To the kernel, a size of zero means no limit.
void check_limits(const Limits& limits) {
  for (std::size_t i = 0; i < kNames<Limit>.size(); ++i) {
    const std::int64_t value = limits.*field_of(static_cast<Limit>(i));
    if (value <= 0 || value > kLargestLimit) throw Failure(fmt::format("{} is out of range", kNames<Limit>[i]));
  }
}

// Numerical libraries otherwise start a thread for each of the host's cores, and meet the limit on processes.
std::int64_t useful_threads(const Limits& limits) {
  static const std::int64_t kCores = std::max(std::thread::hardware_concurrency(), 1U);
  return std::min((limits.cpu_percent + 99) / 100, kCores);
}

JobPlan plan_job(const Runtime& runtime, const Job& job) {
  // `emplace` and `insert` keep what is there, so the job's own come first.
  std::map<std::string, std::string> variables = job.environment;
  variables.insert(runtime.environment.begin(), runtime.environment.end());
  for (const std::string& name : runtime.thread_variables) {
    variables.emplace(name, std::to_string(useful_threads(job.limits)));
  }

  JobPlan plan{.command = runtime.command, .open_files = job.limits.open_files};
  plan.command.push_back(runtime.source_file);
  for (const auto& [name, value] : variables) {
    const std::string& entry = plan.environment.emplace_back(fmt::format("{}={}", name, value));
    if (name.empty() || entry.find('=') != name.size() || entry.find('\0') != std::string::npos) {
      throw Failure(fmt::format("\"{}\" cannot be passed as an environment variable", name));
    }
  }
  return plan;
}

}  // namespace

Outcome Runner::run(const Job& job, OutputSink& output) {
  try {
    return run_in_new_sandbox(job, output);
  } catch (const Failure& failure) {
    return {.status = Status::kError,
            .reason = fmt::format("The {} sandbox failed: {}.", runtime_.name, failure.what())};
  }
}

Outcome Runner::run_in_new_sandbox(const Job& job, OutputSink& output) {
  check_limits(job.limits);
  const JobPlan plan = plan_job(runtime_, job);
  const std::shared_ptr<Launcher> launcher = live_launcher();

  Sandbox sandbox(*launcher, job.limits);
  if (auto refusal = place_inputs(sandbox.folder(), job, runtime_.source_file, host_.job_identity)) return *refusal;
  const StartedJob started = sandbox.start(plan, job.stdin_text);
  Outcome outcome = judge(supervise(sandbox, started, job.limits, output), job.limits);
  outcome.files = collect_outputs(sandbox.folder(), job, runtime_.source_file, max_output_files_);
  return outcome;
}

std::shared_ptr<Launcher> Runner::live_launcher() {
  const std::lock_guard lock(mutex_);
  if (!launcher_ || !launcher_->alive()) launcher_ = std::make_shared<Launcher>(host_, runtime_);
  return launcher_;
}

}  // namespace glovebox::executor
