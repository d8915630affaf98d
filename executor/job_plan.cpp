#include "executor/job_plan.h"

#include <algorithm>
#include <thread>

namespace glovebox::executor {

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
  // Whatever the runtime, any Python that the job starts finds the `sitecustomize` that returns its figures.
  std::string& python_path = variables["PYTHONPATH"];
  python_path = fmt::format("{}{}{}", kSupportFolder, python_path.empty() ? "" : ":", python_path);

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

}  // namespace glovebox::executor
