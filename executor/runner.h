#pragma once

#include <memory>
#include <mutex>

#include "executor/home_caches.h"
#include "executor/namespace_backend.h"
#include "executor/stock.h"
#include "executor/warm/templates.h"

namespace glovebox::executor {

// Runs the jobs of one runtime. Its launcher starts with the first job, and is replaced if it dies. Thread-safe.
class Runner {
 public:
  // `host` must outlive it.
  Runner(const Host& host, Runtime runtime, const Options& options);

  // As Backend::run.
  Outcome run(const Job& job, OutputSink& output);

  // Why the last template that failed to start did so, or nothing.
  [[nodiscard]] std::string template_trouble() const { return templates_.trouble(); }

 private:
  std::shared_ptr<Launcher> live_launcher();
  Recipe recipe_for(const Job& job);
  std::vector<InputFile> build_cache(const Cache& cache);
  Outcome run_in_new_sandbox(const Recipe& recipe, const Job& job, std::span<const InputFile> home, OutputSink& output);

  const Host& host_;
  const Runtime runtime_;
  const std::size_t max_output_files_;
  const bool warm_starts_;
  std::mutex mutex_;
  std::shared_ptr<Launcher> launcher_;  // shared with the sandboxes that use it, which may outlast its replacement
  Templates templates_;
  HomeCaches caches_;
  Stock stock_;
};

}  // namespace glovebox::executor
