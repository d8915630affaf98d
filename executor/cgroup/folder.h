#pragma once

#include "core/fd.h"
#include "executor/cgroup/hierarchy.h"

namespace glovebox::executor {

// Owns one cgroup, and removes it with any beneath it. Their processes must be dead by then.
class Cgroup {
 public:
  // A cgroup for one job.
  static Cgroup for_job(const Cgroup& parent, const std::string& name);

  // A cgroup to hold the cgroups of one launcher's jobs. It is locked while its owner lives, which is how any other
  // worker, in whatever pid namespace, tells it from one that a killed worker left.
  static Cgroup for_launcher(const Hierarchy& parent);

  Cgroup(Cgroup&&) = default;
  Cgroup& operator=(Cgroup&&) = delete;
  ~Cgroup();

  [[nodiscard]] const Hierarchy& where() const { return where_; }
  [[nodiscard]] int fd() const { return fd_.get(); }

 private:
  Cgroup(const Hierarchy& parent, const std::string& name);

  Hierarchy where_;
  Fd fd_;
};

// Removes the launchers' cgroups under `parent` whose owners are gone.
void sweep_stale_cgroups(const std::filesystem::path& parent);

// Does what it can: a cgroup that still has a live process stays, for a later sweep.
void remove_cgroup_tree(const std::filesystem::path& folder) noexcept;

}  // namespace glovebox::executor
