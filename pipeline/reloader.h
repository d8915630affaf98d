// Puts a changed policy in force without a restart.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <thread>

#include "pipeline/pipeline.h"

namespace glovebox::pipeline {

struct PolicySource {
  std::filesystem::path file;
  std::optional<std::string> text;                        // as the worker started; nothing if there was no file
  std::function<LoadedPolicy(const std::string&)> load;   // throws if the text is not fit to be used
  std::function<bool()> is_asked = [] { return false; };  // to load the file now, changed or not
};

// Follows the file until the thread that it returns is destroyed. A policy applies only once it is recorded, and one
// that cannot be loaded leaves the old one in force.
[[nodiscard]] std::jthread start_reloader(Stages stages, PolicySource source);

}  // namespace glovebox::pipeline
