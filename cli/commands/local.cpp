#include "cli/commands/commands.h"
#include "cli/json.h"
#include "cli/secrets.h"
#include "cli/services.h"
#include "core/crypto.h"
#include "core/files.h"
#include "ingest/topics.h"
#include "scrubber/rules/operator_rules.h"

namespace glovebox::cli {
namespace {

// Of all that the worker reads at its start. It is keyed, or a weak secret could be guessed from it.
std::string configuration_digest(const Settings& settings) {
  const scrubber::Options scrubbing = worker_scrubber_options(settings);
  std::string all = sha256({or_throw(read_file(settings.config)), scrubbing.rules->digest()});
  for (const auto& [name, value] : scrubbing.known_secrets) all += sha256({value});
  return load_key_ring(settings).tag(Purpose::kDigest, "configuration\n" + all);
}

// The worker takes this command's settings, but always this home's services, and never the superuser's password.
std::vector<std::string> worker_environment(const Invocation& invocation) {
  const Settings& settings = invocation.settings;
  std::map<std::string, std::string> variables;
  for (const SettingSpec& spec : setting_specs()) {
    if (const char* value = std::getenv(spec.variable().c_str())) variables[spec.variable()] = value;
    const auto flag = invocation.flags.values.find(spec.key);
    if (flag != invocation.flags.values.end()) variables[spec.variable()] = flag->second;
  }
  variables["GLOVEBOX_HOME"] = settings.home;
  variables["GLOVEBOX_CONFIG"] = settings.config;
  variables["GLOVEBOX_KEYRING"] = settings.keyring;
  variables["GLOVEBOX_CHECKPOINT_FILE"] = settings.checkpoint_file;
  variables["GLOVEBOX_BROKERS"] = settings.brokers;
  variables["GLOVEBOX_DATABASE_URL"] = settings.database_url;
  variables["GLOVEBOX_ADMIN_DATABASE_URL"] = "";
  // Nothing reads this. It makes an edited file or secret count as a different start, which replaces the worker.
  if (!settings.config.empty()) variables["GLOVEBOX_CONFIG_DIGEST"] = configuration_digest(settings);

  std::vector<std::string> environment;
  environment.reserve(variables.size());
  for (const auto& [name, value] : variables) environment.push_back(fmt::format("{}={}", name, value));
  return environment;
}

// Returns whether the database runs, without which nothing does.
bool print_services(const local::Stack& stack, bool json) {
  Json services = Json::array();
  std::vector<std::vector<std::string>> table = {{"SERVICE", "STATE", "PID", "LOG"}};
  bool database_runs = false;
  for (const auto& [name, pid, log] : stack.services()) {
    const Json number = pid ? Json(*pid) : Json();
    services.push_back({{"name", name}, {"running", pid.has_value()}, {"pid", number}, {"log", log.string()}});
    table.push_back({name, pid ? "running" : "stopped", plain(number), log.string()});
    database_runs = database_runs || (name == "postgres" && pid);
  }
  json ? print_json({{"services", services}}) : print_table(table);
  return database_runs;
}

local::Endpoints require_endpoints(const Settings& settings) {
  const auto endpoints = local::read_endpoints(settings.home);
  if (!endpoints) throw Failure(fmt::format("{} has no local stack; run `glovebox local up`", settings.home.string()));
  return *endpoints;
}

}  // namespace

int local_up(Invocation invocation, bool with_worker) {
  Settings& settings = invocation.settings;
  local::Stack stack = open_stack(settings);
  start_private_database(stack, settings);
  stack.start_broker();
  settings.brokers = stack.endpoints().brokers;
  ingest::create_topics(kafka_settings(settings));
  if (with_worker) {
    stack.start_worker({"serve", "--ready-file", stack.worker_ready_file()}, worker_environment(invocation));
  }
  print_services(stack, invocation.json);
  return kExitDone;
}

int local_down(const Invocation& invocation) {
  if (local::read_endpoints(invocation.settings.home)) open_stack(invocation.settings).stop();
  return kExitDone;
}

int local_env(const Invocation& invocation) {
  const local::Endpoints endpoints = require_endpoints(invocation.settings);
  const Json variables = {{"GLOVEBOX_BROKERS", endpoints.brokers},
                          {"GLOVEBOX_DATABASE_URL", endpoints.database_url},
                          {"GLOVEBOX_ADMIN_DATABASE_URL", endpoints.admin_database_url}};
  if (invocation.json) {
    print_json(variables);
    return kExitDone;
  }
  for (const auto& [name, value] : variables.items())
    print_line(fmt::format("export {}={}", name, shell_quoted(plain(value))));
  return kExitDone;
}

int local_status(const Invocation& invocation) {
  require_endpoints(invocation.settings);
  return print_services(open_stack(invocation.settings), invocation.json) ? kExitDone : kExitFailed;
}

}  // namespace glovebox::cli
