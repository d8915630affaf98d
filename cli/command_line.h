#pragma once

#include <functional>

#include "cli/commands/commands.h"

namespace glovebox::cli {

// What the arguments ask for. With no `command`, help or the version has been printed.
struct CommandLine {
  Flags flags;
  bool json = false;
  std::function<int(const Invocation&)> command;
};

// Throws Failure for wrong use.
CommandLine parse_command_line(int argc, char** argv);

}  // namespace glovebox::cli
