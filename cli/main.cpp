#include <cstdio>

#include "cli/command_line.h"
#include "cli/secrets.h"
#include "cli/services.h"
#include "cli/terminal.h"
#include "executor/namespace_backend.h"
#include "scrubber/scrubber.h"

namespace glovebox::cli {
namespace {

// An error may quote anything that the command was given.
void report(const std::exception& error, const Settings& settings) noexcept {
  try {
    const scrubber::Scrubber scrubber(readable_secrets(settings));
    say("glovebox: " + scrubber.scrub(error.what()).bytes());
  } catch (...) {
    std::fputs("glovebox: failed, and the cause is withheld because it could not be scrubbed\n", stderr);
  }
}

int run_command(int argc, char** argv) noexcept {
  Invocation invocation;
  try {
    if (const auto exit_code = executor::run_launcher_if_asked(argc, argv)) return *exit_code;
    const CommandLine line = parse_command_line(argc, argv);
    if (!line.command) return kExitDone;
    invocation = {line.flags, or_throw(load_settings(line.flags)), line.json};
    return line.command(invocation);
  } catch (const store::Unavailable& error) {
    const char* remedy =
        invocation.settings.private_database ? "`glovebox local up` starts it" : "see `glovebox doctor`";
    report(Failure(fmt::format("{}; {}", error.what(), remedy)), invocation.settings);
    return kExitCannotRun;
  } catch (const std::exception& error) {
    report(error, invocation.settings);
    return kExitCannotRun;
  }
}

}  // namespace
}  // namespace glovebox::cli

int main(int argc, char** argv) { return glovebox::cli::run_command(argc, argv); }
