#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "core/fd.h"

namespace glovebox::executor {

// Owns a program started from a multi-threaded process, and kills it if it is still running when destroyed.
// The program has its own session, default signals, the given environment, and no descriptor but `input` as stdin.
class ChildProcess {
 public:
  ChildProcess(const std::vector<std::string>& command, const std::vector<std::string>& environment, int input = -1);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  // True if it exits with 0 in time.
  bool succeeds_within(std::chrono::milliseconds patience) noexcept;

 private:
  Fd pidfd_;
};

}  // namespace glovebox::executor
