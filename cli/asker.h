// Who asks for an erasure, a hold, an export or the like, and why.
#pragma once

#include <string>

#include "auditor/acts.h"
#include "cli/options.h"
#include "cli/settings.h"

namespace glovebox::cli {

struct AskerArguments {
  std::string by;
  std::string reason;

  // Adds --by and --reason.
  void add_to(Command command);

  // Throws Failure if there is no reason.
  [[nodiscard]] auditor::Asker asker(const Settings& settings) const;
};

std::string host_name();

}  // namespace glovebox::cli
