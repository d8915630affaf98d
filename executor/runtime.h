// Runtimes are data: how to start a language's interpreter, and what of the host it needs to see.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "core/error.h"

namespace glovebox::executor {

// Files that a library would otherwise build in the home folder of every job.
struct Cache {
  std::vector<std::string> when;  // a job gets them if its code holds any of these
  std::string code;               // a job, run once, that leaves them in its own folder
};

struct Runtime {
  std::string name;                  // a request's `language`
  std::vector<std::string> command;  // an absolute path and its arguments; the source file's name is added last
  std::string source_file;           // what the code is called in the job's folder

  // Host paths that the job sees, read-only and under the same names.
  std::vector<std::string> mounts;         // each must exist
  std::vector<std::string> system_mounts;  // the distribution's own: skipped if absent, and a link stays a link

  std::map<std::string, std::string> environment;
  std::vector<std::string> thread_variables;  // each is set to the number of cores in the job's CPU share

  // For CPython alone: named sets of modules, each imported ahead by a template. With none, every job starts cold.
  std::map<std::string, std::vector<std::string>> preloads;
  std::vector<std::string> startup_variables;  // prefixes of those that the interpreter or a preload reads only once

  std::map<std::string, Cache> caches;  // by the package that builds each
};

// The stock runtimes, overlaid with the `[runtimes.NAME]` tables of the glovebox.toml at `config`, in order of name.
// An empty path gives the stock runtimes alone. An error names the file, the line and the key.
Expected<std::vector<Runtime>> load_runtimes(const std::filesystem::path& config);

}  // namespace glovebox::executor
