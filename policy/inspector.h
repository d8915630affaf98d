// Reads code, and never runs it. What it finds informs alerts; the sandbox does not depend on it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/finding.h"
#include "core/request.h"

namespace glovebox::policy {

// A name that the code uses. It is the job's own text, so it may hold a secret.
struct Use {
  std::string name;
  std::int64_t line = 0;  // in the code, from 1; 0 in an input file
};

struct Inspection {
  std::vector<Finding> findings;
  // Modules, each once: `os.path`, `fs/promises` (without `node:`). `from a import b` gives `a`.
  std::vector<Use> imports;
  // Each once, with aliases resolved: `os.system`, `eval`, `child_process.exec`, and a shell command's base name.
  // A method of a value that has no name of its own is given with a leading dot: `.append`.
  std::vector<Use> calls;
  // False if a limit was reached, or if the code computes the name of something that it imports or calls. The two
  // lists may then lack something.
  bool complete = true;
};

// Thread-safe, and free to construct: the process reads the rules once, when they are first needed.
class Inspector {
 public:
  // At most one finding for each rule, in the order of the code. `language` is a normalised name.
  [[nodiscard]] std::vector<Finding> inspect(std::string_view language, std::string_view code) const;

  // The same, and also for those of `files` that are scripts.
  [[nodiscard]] Inspection examine(std::string_view language, std::string_view code,
                                   std::span<const InputFile> files) const;
};

}  // namespace glovebox::policy
