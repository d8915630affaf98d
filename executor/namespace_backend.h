// The backend that confines jobs with Linux namespaces, cgroups and seccomp. docs/sandbox.md is its manual.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/check.h"
#include "executor/backend.h"
#include "executor/runtime.h"

namespace glovebox::executor {

struct Options {
  std::vector<Runtime> runtimes;
  std::vector<std::string> waived_controls;  // a waived control is off, whether or not the host could give it
  uid_t job_uid = 65534;                     // the host user and group of a root worker's jobs; never 0
  std::size_t max_output_files = 256;        // past this, one last entry says how many more there were
  bool warm_starts = true;                   // if false, every job starts its interpreter afresh
  std::size_t spare_sandboxes = 3;           // kept ready for each kind of job that has come more than once
};

// Throws Failure, with the cause and the remedy, if the host cannot give a control that is not waived, or if a waiver
// names no control that can be waived. On cgroup v2 this may move the calling process to a cgroup of its own, so call
// it before starting other child processes.
std::unique_ptr<Backend> make_namespace_backend(Options options);

// Tries the controls and each runtime for real, and may move the process in the same way. Never throws.
std::vector<Check> check_host(const Options& options);

// main() calls this before anything else, and exits with the answer if there is one. It serves the backend's own
// re-execution of the program, and `glovebox delegate-cgroups PID`, the remedy that a failed check may name.
std::optional<int> run_launcher_if_asked(int argc, char** argv);

}  // namespace glovebox::executor
