#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/fd.h"

namespace glovebox::cli::local {

// A hold on one process, which need not be a child. It never comes to mean another that reuses the pid.
class Process {
 public:
  // Each gives nothing if the process has ended, though it may linger as a zombie.
  static std::optional<Process> with_pid(int pid);
  static std::optional<Process> with_identity(std::string_view identity);

  [[nodiscard]] int pid() const { return pid_; }

  // The pid, the start time and the boot: one line that names this process and no later one.
  [[nodiscard]] const std::string& identity() const { return identity_; }

  void signal(int number) const;
  [[nodiscard]] bool ends_within(std::chrono::milliseconds time) const;

 private:
  Process(int pid, std::string identity, Fd pidfd)
      : pid_(pid), identity_(std::move(identity)), pidfd_(std::move(pidfd)) {}

  int pid_;
  std::string identity_;
  Fd pidfd_;
};

}  // namespace glovebox::cli::local
