// Starts programs in a session of their own, with no descriptor, signal setting or variable that is not named here.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/local/log.h"
#include "cli/local/process.h"

namespace glovebox::cli::local {

struct Account {
  uid_t uid;
  gid_t gid;
};

// Where a program finds `Command::lent_folder`.
inline constexpr std::string_view kLentFolder = "/proc/self/fd/3";

struct Command {
  std::vector<std::string> arguments;    // the first is the program's path
  std::vector<std::string> environment;  // NAME=value
  std::filesystem::path folder = "/";
  std::optional<Account> account;     // to run as; only root can give one
  std::filesystem::path lent_folder;  // if set, opened for the program, which then needs no right to its parents
  std::string input;                  // its standard input: the place for secrets
};

// Runs a program to its end, and says whether it succeeded. It dies with this process.
bool succeeds(const Command& command, const Log& log);

// The same, but a failure is thrown, as `problem` and the end of the log.
void run(const Command& command, const std::filesystem::path& log, std::string_view problem);

// Starts a program that is no child of this process and outlives it. The program runs only once `remember` has
// returned, so that no interruption can leave a service that nothing knows of.
Process detach(const Command& command, const Log& log, const std::function<void(const Process&)>& remember);

}  // namespace glovebox::cli::local
