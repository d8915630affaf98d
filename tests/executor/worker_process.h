#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "core/fd.h"

namespace glovebox::executor {

// A worker in a process of its own, which runs one Bash job, so that it can be killed or be another user.
class WorkerProcess {
 public:
  // Takes the user, if one is given, and then waits for `begin`.
  WorkerProcess(const std::string& code, std::optional<uid_t> user = std::nullopt, const std::string& oci_backend = "");
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  [[nodiscard]] pid_t pid() const { return pid_; }
  void begin();

  // Its status, stdout and files; or why it could not start. Waits for it to exit.
  std::string account();

 private:
  pid_t pid_ = 0;
  Fd channel_;
};

// The other side, for main().
std::optional<int> run_worker_if_asked(int argc, char** argv);

}  // namespace glovebox::executor
