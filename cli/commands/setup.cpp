// The commands that an operator runs before the first `serve`.
#include "cli/commands/commands.h"
#include "cli/json.h"
#include "cli/services.h"

namespace glovebox::cli {

int keys_init(const Invocation& invocation) {
  const Settings& settings = invocation.settings;
  const bool created = create_key_ring(settings);
  const KeyRing ring = load_key_ring(settings);
  if (invocation.json) {
    Json keys = Json::array();
    for (const auto& [id, purpose, retired] : ring.keys()) {
      keys.push_back({{"id", id}, {"purpose", name_of(purpose)}, {"retired", retired}});
    }
    print_json({{"keyring", settings.keyring}, {"created", created}, {"keys", keys}});
  } else if (created) {
    print_line(
        fmt::format("Made the key ring {}. Back it up, and give every worker this same file.", settings.keyring));
  } else {
    print_line(fmt::format("Kept the key ring that is already at {}.", settings.keyring));
  }
  return kExitDone;
}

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
