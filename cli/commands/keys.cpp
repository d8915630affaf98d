#include "auditor/ring.h"
#include "cli/commands/commands.h"
#include "cli/json.h"
#include "cli/options.h"
#include "cli/services.h"
#include "core/files.h"

namespace glovebox::cli {
namespace {

int report(const Invocation& invocation, const char* change, bool changed, const std::string& sentence) {
  Json keys = Json::array();
  for (const auto& [id, purpose, retired] : load_key_ring(invocation.settings).keys()) {
    keys.push_back({{"id", id}, {"purpose", name_of(purpose)}, {"retired", retired}});
  }
  invocation.json ? print_json({{"keyring", invocation.settings.keyring}, {change, changed}, {"keys", keys}})
                  : print_line(sentence);
  return kExitDone;
}

int keys_init(const Invocation& invocation) {
  const std::string& path = invocation.settings.keyring;
  const bool created = create_key_ring(invocation.settings);
  return report(invocation, "created", created,
                created ? fmt::format("Made the key ring {}. Back it up, and give every worker this same file.", path)
                        : fmt::format("Kept the key ring that is already at {}.", path));
}

int keys_public(const Invocation& invocation) {
  for (const PublicKey& key : load_key_ring(invocation.settings).public_keys().keys) {
    invocation.json ? print_json({{"public_key", key.spelled()}}) : print_line(key.spelled());
  }
  return kExitDone;
}

// The file changes first. If recording then fails, the next worker to start with that file records it.
int keys_rotate(const Invocation& invocation, const std::vector<std::string>& names) {
  const Settings& settings = invocation.settings;
  const auto database = open_history(database_url(settings));
  auditor::Journal journal(*database, {});
  auditor::adopt_ring(journal, load_key_ring(settings));

  std::set<Purpose> purposes;
  for (const std::string& name : names) purposes.insert(from_name<Purpose>(name).value());
  if (purposes.empty()) purposes.insert(Purpose::kSign);
  const KeyRing rotated = load_key_ring(settings).rotated(purposes);
  rotated.replace(settings.keyring);
  auditor::adopt_ring(journal, rotated);
  return report(invocation, "rotated", true,
                fmt::format("Rotated {}. Give every worker this file and restart it, and give auditors the output of "
                            "`glovebox keys public`.",
                            settings.keyring));
}

}  // namespace

void add_key_commands(Command keys) {
  keys.add("init", "Make the key ring, unless there is one", "keys init", keys_init);
  keys.add("public", "Print the public keys with which the log is checked", "keys public > audit.pub", keys_public);
  const auto purposes = std::make_shared<std::vector<std::string>>();
  keys.add("rotate", "Retire keys, keeping them for reading, and make new ones", "keys rotate sign",
           [purposes](auto& call) { return keys_rotate(call, *purposes); })
      .option("PURPOSE", *purposes, "Which keys (default: sign)")
      .one_of({kNames<Purpose>.begin(), kNames<Purpose>.end()});
  add_agent_key_commands(keys);
}

}  // namespace glovebox::cli
