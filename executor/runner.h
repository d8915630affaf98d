#pragma once

#include <memory>
#include <mutex>

#include "executor/backend.h"
#include "executor/launcher.h"

namespace glovebox::executor {

// Runs the jobs of one runtime. Its launcher starts with the first job, and is replaced if it dies. Thread-safe.
class Runner {
 public:
  // `host` must outlive it.
  Runner(const Host& host, Runtime runtime, std::size_t max_output_files)
      : host_(host), runtime_(std::move(runtime)), max_output_files_(max_output_files) {}

  // As Backend::run.
  Outcome run(const Job& job, OutputSink& output);

 private:
  std::shared_ptr<Launcher> live_launcher();
  Outcome run_in_new_sandbox(const Job& job, OutputSink& output);

  const Host& host_;
  const Runtime runtime_;
  const std::size_t max_output_files_;
  std::mutex mutex_;
  std::shared_ptr<Launcher> launcher_;  // shared with the jobs that use it, which may outlast its replacement
};

}  // namespace glovebox::executor
