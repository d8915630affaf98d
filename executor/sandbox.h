#pragma once

#include <memory>

#include "core/door.h"
#include "executor/launcher.h"
#include "executor/observe/decoys.h"
#include "executor/observe/observer.h"
#include "executor/warm/template.h"

namespace glovebox::executor {

// All that a sandbox is made from. Nothing in it is a job's data.
struct Recipe {
  std::shared_ptr<Launcher> launcher;
  std::shared_ptr<Template> warm;  // what the job's process is forked from; if null, the launcher
  Limits limits;
  std::shared_ptr<Tripwires> tripwires;  // if null, the home has no decoys
  bool door = false;

  // True if a sandbox made from one would do for the other.
  [[nodiscard]] bool matches(const Recipe& other) const;
};

// The worker's ends of a started job.
struct StartedJob {
  Fd report;  // notices for the observer, then a kExited report, after a kFailed one if the job never began
  Fd out;     // both non-blocking
  Fd err;
};

// Owns one sandbox: its namespaces, disk and cgroups, and a confined process that waits there for a job. It is used
// once. Destroying it ends everything inside. Throws Failure.
class Sandbox {
 public:
  explicit Sandbox(Recipe recipe);
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox() { end(); }

  // False if the waiting process has failed or died.
  [[nodiscard]] bool waiting();

  // Once, if the recipe has one.
  std::unique_ptr<Door> take_door() { return std::move(door_); }

  const StartedJob& start(const JobPlan& plan, std::string_view stdin_text);

  // Kills every process inside and waits. False if the kernel has not finished with them after a long time.
  bool end() noexcept;

  // How the job's first process ended, once the sandbox has.
  [[nodiscard]] Exit receive_exit() const;

  // The root of every writable folder, and the job's own. Both stay usable after the end.
  [[nodiscard]] int disk() const { return disk_.get(); }
  [[nodiscard]] int folder() const { return folder_.get(); }
  [[nodiscard]] const JobCgroup& cgroup() const { return cgroup_; }
  [[nodiscard]] Observer& observer() { return observer_; }
  [[nodiscard]] Decoys& decoys() { return decoys_; }

 private:
  void order_process(int out, int err);
  void start_container(int out, int err);
  void await_container();
  [[nodiscard]] std::string runtime_errors() const;

  Recipe recipe_;
  Fd lifeline_;
  JobCgroup cgroup_;
  Fd init_;
  Fd disk_;
  Fd folder_;
  StartedJob job_;
  Fd runtime_errors_;  // what an OCI runtime prints
  std::unique_ptr<Door> door_;
  Observer observer_;
  Decoys decoys_;
};

}  // namespace glovebox::executor
