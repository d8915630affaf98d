#pragma once

#include <chrono>

#include "executor/observe/dials.h"

struct seccomp_notif;

namespace glovebox::executor {

// Answers and records the system calls that a job's filter hands to the worker. A denied call is refused here, and
// any other goes on to meet the sandbox as it would unobserved, so nothing that is read from the job decides anything.
// For one thread. Throws Failure.
class Observer {
 public:
  // Takes the notices that the job's process sends before the job begins. True if anything else is waiting on `report`.
  bool hear(int report);

  // Readable while a call waits. Negative until the listener has been heard of.
  [[nodiscard]] int listener() const { return listener_.get(); }
  void answer_one();

  // What answering has cost the worker.
  [[nodiscard]] std::int64_t cpu_ms() const { return spent_ / std::chrono::milliseconds(1); }

  // Once, after the job.
  [[nodiscard]] Behaviour behaviour() const;

 private:
  [[nodiscard]] bool still_waits(const seccomp_notif& call) const;
  int note(const seccomp_notif& call);
  int note_denial(const seccomp_notif& call);
  void note_program(const seccomp_notif& call, std::string_view name, std::uint64_t path);
  void note_address(const seccomp_notif& call, std::string_view name, std::uint64_t address, std::uint64_t size);
  void note_message(const seccomp_notif& call, std::string_view name, std::uint64_t header);

  Fd listener_;
  bool own_exec_is_next_ = false;
  std::chrono::nanoseconds spent_{};
  Ledger denials_{128};  // more than the filter has names
  Ledger programs_{32};
  Dials dials_;
};

}  // namespace glovebox::executor
