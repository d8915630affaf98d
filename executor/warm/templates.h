#pragma once

#include <chrono>
#include <memory>
#include <mutex>

#include "executor/backend.h"
#include "executor/warm/template.h"

namespace glovebox::executor {

// One runtime's templates. Each starts when a job first needs it, and is replaced if it dies. Thread-safe.
class Templates {
 public:
  // `runtime` must outlive it.
  explicit Templates(const Runtime& runtime) : runtime_(runtime) {}

  // A live template of `launcher`, or null if the job is to start cold.
  std::shared_ptr<Template> best_for(const Job& job, const std::shared_ptr<Launcher>& launcher);

  // Why the last one that failed to start did so, or nothing.
  [[nodiscard]] std::string trouble() const;

 private:
  // Has a lock of its own, so that a slow start holds up only the jobs that want the same preloads.
  struct Slot {
    std::mutex mutex;
    std::shared_ptr<Template> current;
    std::weak_ptr<Launcher> parent;
    std::chrono::steady_clock::time_point next_attempt;
  };

  Slot& slot_for(std::string_view preloads, const Limits& limits);
  std::shared_ptr<Template> live(std::string_view preloads, const Limits& limits,
                                 const std::shared_ptr<Launcher>& launcher);

  const Runtime& runtime_;
  mutable std::mutex mutex_;
  std::map<std::pair<std::string_view, std::int64_t>, Slot> slots_;  // by preloads and number of threads
  std::string trouble_;
};

}  // namespace glovebox::executor
