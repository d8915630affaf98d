#pragma once

#include "executor/launcher.h"

namespace glovebox::executor {

// The worker's handle on an interpreter that has imported some modules, and forks one confined process for each job.
// It is a child of the launcher, and exits when this is destroyed. Thread-safe.
class Template {
 public:
  // Returns once the modules are imported, in the environment of a job with these limits. Throws Failure.
  Template(const Launcher& launcher, const Runtime& runtime, std::vector<std::string> modules, const Limits& limits);

  [[nodiscard]] bool alive() const;
  [[nodiscard]] bool has_package(std::string_view package) const;

  // What it held when it became ready. Its jobs share that memory and are not charged for it.
  [[nodiscard]] std::int64_t memory_kb() const { return memory_kb_; }

  void send(const Order& order, std::span<const int> fds) const;

 private:
  std::vector<std::string> modules_;
  Fd orders_;
  std::int64_t memory_kb_ = 0;
};

}  // namespace glovebox::executor
