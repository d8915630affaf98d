#include "cli/commands/commands.h"
#include "cli/json.h"
#include "cli/services.h"

namespace glovebox::cli {

int migrate(const Invocation& invocation) {
  const std::vector<std::string> applied = migrate_database(invocation.settings);
  if (invocation.json) {
    print_json({{"applied", applied}});
    return kExitDone;
  }
  for (const std::string& name : applied) print_line("Applied " + name);
  print_line("The database is up to date.");
  return kExitDone;
}

}  // namespace glovebox::cli
