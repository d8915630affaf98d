#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "core/error.h"

namespace glovebox::executor {

// One `[backends.NAME]` table.
struct OciSettings {
  std::string name;
  std::vector<std::string> command;
  bool own_kernel = false;      // the job's system calls do not reach the host's kernel, which so cannot observe them
  std::filesystem::path image;  // empty for the host's runtimes
  std::string digest;           // if not empty, the image must have it
};

// The stock backends, overlaid with those of the glovebox.toml at `config`, by name. An empty path gives the stock
// ones alone. An error names the file, the line and the key.
Expected<std::map<std::string, OciSettings>> load_oci_settings(const std::filesystem::path& config);

}  // namespace glovebox::executor
