#include "executor/runner.h"

#include "executor/discarded_output.h"
#include "executor/job_folder.h"
#include "executor/job_plan.h"
#include "executor/supervisor.h"

namespace glovebox::executor {

Runner::Runner(const Host& host, Runtime runtime, const Options& options)
    : host_(host),
      runtime_(std::move(runtime)),
      max_output_files_(options.max_output_files),
      warm_starts_(options.warm_starts),
      templates_(runtime_),
      caches_(runtime_, [this](const Cache& cache) { return build_cache(cache); }),
      stock_(options.spare_sandboxes) {}

Outcome Runner::run(const Job& job, OutputSink& output) {
  try {
    check_limits(job.limits);
    const Recipe recipe = recipe_for(job);
    return run_in_new_sandbox(recipe, job, caches_.files_for(job.code, recipe.warm.get()), output);
  } catch (const Failure& failure) {
    return {.status = Status::kError,
            .reason = fmt::format("The {} sandbox failed: {}.", runtime_.name, failure.what())};
  }
}

Outcome Runner::run_in_new_sandbox(const Recipe& recipe, const Job& job, std::span<const InputFile> home,
                                   OutputSink& output) {
  const JobPlan plan = plan_job(runtime_, job);
  std::unique_ptr<Sandbox> sandbox = stock_.take(recipe);
  if (auto refusal = place_inputs(sandbox->folder(), job, runtime_.source_file, host_.job_identity)) return *refusal;
  for (const std::span<const InputFile> files : {job.home, home}) {
    if (!files.empty()) place_in_home(sandbox->disk(), files, host_.job_identity);
  }
  if (job.on_door) job.on_door(sandbox->take_door());

  const StartedJob& started = sandbox->start(plan, job.stdin_text);
  Outcome outcome = judge(supervise(*sandbox, started, job, output), job.limits);
  if (job.workspace != nullptr) outcome.workspace = read_tree(sandbox->folder(), job, runtime_.source_file);
  gather_figures(sandbox->disk(), sandbox->folder());
  outcome.files = collect_outputs(sandbox->folder(), job, runtime_.source_file, max_output_files_);
  sandbox->decoys().report(outcome);
  stock_.discard(std::move(sandbox));
  return outcome;
}

Recipe Runner::recipe_for(const Job& job) {
  Recipe recipe{
      .launcher = live_launcher(), .limits = job.limits, .tripwires = host_.tripwires, .door = job.on_door != nullptr};
  if (warm_starts_) recipe.warm = templates_.best_for(job, recipe.launcher);
  return recipe;
}

// A builder copies its whole home, so its sandbox has no decoys.
std::vector<InputFile> Runner::build_cache(const Cache& cache) {
  const Job job{.language = runtime_.name, .code = cache.code, .limits = {.wall_ms = 60'000, .cpu_ms = 60'000}};
  DiscardedOutput output;
  Outcome outcome = run_in_new_sandbox({.launcher = live_launcher(), .limits = job.limits}, job, {}, output);
  std::vector<InputFile> files;
  if (outcome.status != Status::kOk) return files;
  for (OutputFile& file : outcome.files) {
    if (file.withheld.empty()) files.push_back({.path = std::move(file.path), .content = std::move(file.content)});
  }
  return files;
}

std::shared_ptr<Launcher> Runner::live_launcher() {
  const std::lock_guard lock(mutex_);
  if (!launcher_ || !launcher_->alive()) launcher_ = std::make_shared<Launcher>(host_, runtime_);
  return launcher_;
}

}  // namespace glovebox::executor
