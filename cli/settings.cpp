#include "cli/settings.h"

#include <fmt/format.h>
#include <pwd.h>
#include <toml++/toml.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <ranges>
#include <set>

#include "cli/local/stack.h"
#include "core/files.h"
#include "core/signing.h"
#include "core/text.h"

namespace glovebox::cli {
namespace {

namespace fs = std::filesystem;
using Number = SettingSpec::Number;

const SettingSpec kSpecs[] = {
    {"brokers", &Settings::brokers, "Kafka's bootstrap servers, as HOST:PORT,..."},
    {"database_url", &Settings::database_url, "PostgreSQL, as the worker's role"},
    {"admin_database_url", &Settings::admin_database_url, "PostgreSQL, as the role that `migrate` uses"},
    {"compliance_database_url", &Settings::compliance_database_url, "PostgreSQL, as the role that erases and holds"},
    {"keyring", &Settings::keyring, "The key ring's file"},
    {"public_keys", &Settings::public_keys, "A file of the keys with which to check the log, or one such key"},
    {"checkpoint_file", &Settings::checkpoint_file, "Where the latest checkpoint is kept"},
    {"agent_key", &Settings::agent_key, "The file of the private key with which to sign for an agent"},
    {"require_signatures", &Settings::require_signatures, "Refuse unsigned messages from every agent: true or false"},
    {"metrics_address", &Settings::metrics_address, "HOST:PORT for /metrics, /healthz and /readyz, or off"},
    {"group", &Settings::group, "The workers' consumer group"},
    {"requests_topic", &Settings::requests_topic, "The topic of requests"},
    {"results_topic", &Settings::results_topic, "The topic of results"},
    {"alerts_topic", &Settings::alerts_topic, "The topic of alerts"},
    {"dead_letters_topic", &Settings::dead_letters_topic, "The topic of messages that cannot be used"},
    {"checkpoints_topic", &Settings::checkpoints_topic, "The topic of checkpoints"},
    {"jobs", Number{&Settings::jobs, 1, 1024}, "Jobs to run at once"},
    {"jobs_memory_mb", Number{&Settings::jobs_memory_mb, 1, 1'000'000'000}, "Memory for all running jobs together"},
    {"inbox_max", Number{&Settings::inbox_max, 1, 10'000'000}, "The inbox depth from which requests wait in Kafka"},
    {"lease_ms", Number{&Settings::lease_ms, 1000, 3'600'000}, "How long a silent worker keeps its jobs"},
    {"max_attempts", Number{&Settings::max_attempts, 1, 100}, "Attempts at a job whose worker is lost"},
    {"file_lifetime_s", Number{&Settings::file_lifetime_s, 1, 315'360'000}, "How long a large file is kept"},
    {"checkpoint_interval_s", Number{&Settings::checkpoint_interval_s, 1, 86'400}, "How often a worker signs the log"},
    {"verify_interval_s", Number{&Settings::verify_interval_s, 1, 31'536'000}, "How often a worker verifies the log"},
    {"retention_days", Number{&Settings::retention_days, 1, 36'500}, "The age at which workers erase payloads"},
    {"alert_fold_after", Number{&Settings::alert_fold_after, 1, 1'000'000'000},
     "Like alerts that go singly in a window"},
    {"alert_fold_window_s", Number{&Settings::alert_fold_window_s, 1, 3600}, "The window in which alerts are folded"},
    {"job_uid", Number{&Settings::job_uid, 1, 4'294'967'294}, "The host user of a root worker's jobs"},
    {"waive", &Settings::waive, "Sandbox controls to do without, as NAME,..."},
    {"log_level", &Settings::log_level, "debug, info, warning or error"},
};

// Other folders read these tables from the same file.
constexpr auto kOtherTables =
    names("profiles", "agents", "runtimes", "backends", "secrets", "scrubber", "model_review");

std::string variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? "" : value;
}

fs::path xdg_folder(const std::string& name, const fs::path& beneath_home) {
  if (const fs::path set = variable(name); set.is_absolute()) return set / "glovebox";
  fs::path home = variable("HOME");
  if (const passwd* account = home.empty() ? ::getpwuid(::geteuid()) : nullptr) home = account->pw_dir;
  return home / beneath_home / "glovebox";
}

Expected<void> assign(Settings& settings, const SettingSpec& spec, std::string_view text) {
  if (const auto* field = std::get_if<std::string Settings::*>(&spec.field)) {
    settings.*(*field) = text;
  } else if (const auto* number = std::get_if<Number>(&spec.field)) {
    std::int64_t& value = settings.*(number->field);
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc() || end != text.end() || value < number->least || value > number->most) {
      return fail("must be a whole number from {} to {}", number->least, number->most);
    }
  } else if (const auto* flag = std::get_if<bool Settings::*>(&spec.field)) {
    const std::string word = lower_ascii(trim(text));
    settings.*(*flag) = word == "true" || word == "1" || word == "yes";
    if (!(settings.*(*flag)) && word != "false" && word != "0" && word != "no") return fail("must be true or false");
  } else if (const auto* list = std::get_if<std::vector<std::string> Settings::*>(&spec.field)) {
    (settings.*(*list)).clear();
    for (const auto part : std::views::split(text, ',')) {
      const std::string_view name = trim({part.begin(), part.end()});
      if (!name.empty()) (settings.*(*list)).emplace_back(name);
    }
  } else if (const auto level = from_name<LogLevel>(lower_ascii(text))) {
    settings.*std::get<LogLevel Settings::*>(spec.field) = *level;
  } else {
    return fail("must be one of {}", fmt::join(kNames<LogLevel>, ", "));
  }
  return {};
}

// A value from the file, as it would be spelled in a variable.
std::optional<std::string> spelled(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* number = node.as_integer()) return std::to_string(number->get());
  if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
  if (!node.is_array()) return std::nullopt;
  std::string joined;
  for (const toml::node& element : *node.as_array()) {
    if (!element.is_string()) return std::nullopt;
    joined.append(joined.empty() ? "" : ",").append(element.as_string()->get());
  }
  return joined;
}

// TOML reads `security.protocol = ...` as a table inside a table.
bool flatten(const toml::table& table, const std::string& prefix, ingest::Properties& properties) {
  return std::all_of(table.begin(), table.end(), [&](const auto& entry) {
    const std::string name = prefix + std::string(entry.first.str());
    if (entry.second.is_table()) return flatten(*entry.second.as_table(), name + ".", properties);
    const auto text = spelled(entry.second);
    return text && properties.emplace(name, *text).second;
  });
}

Expected<void> read_entry(Settings& settings, std::string_view key, const toml::node& node) {
  if (std::ranges::find(kOtherTables, key) != kOtherTables.end()) return {};
  if (key == "kafka") {
    if (node.is_table() && flatten(*node.as_table(), "", settings.kafka)) return {};
    return fail("must be a table of librdkafka's properties");
  }
  const auto* spec = std::ranges::find(kSpecs, key, &SettingSpec::key);
  if (spec == std::end(kSpecs)) return fail("is not a setting");
  const auto text = spelled(node);
  if (!text) return fail("must be a string, a whole number or a list of strings");
  return assign(settings, *spec, *text);
}

Expected<void> read_config(Settings& settings) {
  const auto text = read_file(settings.config);
  if (!text) return pass_on(text);
  try {
    for (const auto& [key, node] : toml::parse(*text)) {
      if (const auto read = read_entry(settings, key.str(), node); !read) {
        return fail("{}:{}: {} {}", settings.config.string(), key.source().begin.line, key.str(), read.error().message);
      }
    }
  } catch (const toml::parse_error& error) {
    return fail("{}:{}: {}", settings.config.string(), error.source().begin.line, error.description());
  }
  for (std::string* path : {&settings.keyring, &settings.public_keys, &settings.checkpoint_file, &settings.agent_key}) {
    if (!path->empty() && !PublicKey::parse(*path)) *path = settings.config.parent_path() / *path;
  }
  return {};
}

// GLOVEBOX_KAFKA_SASL_PASSWORD is the property sasl.password, so that a password need not stand in the file.
void read_kafka_variables(ingest::Properties& properties) {
  constexpr std::string_view kPrefix = "GLOVEBOX_KAFKA_";
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (!text.starts_with(kPrefix) || equals == std::string_view::npos || equals + 1 == text.size()) continue;
    std::string name = lower_ascii(text.substr(kPrefix.size(), equals - kPrefix.size()));
    std::ranges::replace(name, '_', '.');
    // Kubernetes makes such variables of its own for a service named glovebox-kafka.
    if (name.starts_with("sasl.") || name.starts_with("ssl.") || name.starts_with("security.")) {
      properties[name] = text.substr(equals + 1);
    }
  }
}

void fall_back_on_local_stack(Settings& settings) {
  settings.private_database =
      settings.database_url.empty() && settings.admin_database_url.empty() && settings.compliance_database_url.empty();
  if (!settings.private_database && !settings.brokers.empty()) return;
  const auto local = local::read_endpoints(settings.home).value_or(local::Endpoints{});
  if (settings.brokers.empty()) settings.brokers = local.brokers;
  if (settings.private_database) {
    settings.database_url = local.database_url;
    settings.admin_database_url = local.admin_database_url;
  }
}

}  // namespace

std::string SettingSpec::flag() const {
  std::string name = fmt::format("--{}", key);
  std::ranges::replace(name, '_', '-');
  return name;
}

std::string SettingSpec::variable() const {
  std::string name = "GLOVEBOX_";
  for (const char c : key) name += static_cast<char>(std::toupper(c));
  return name;
}

std::span<const SettingSpec> setting_specs() { return kSpecs; }

Expected<Settings> load_settings(const Flags& flags) {
  Settings settings;
  const std::string home = variable("GLOVEBOX_HOME");
  settings.home = home.empty() ? xdg_folder("XDG_STATE_HOME", ".local/state") : fs::absolute(home);
  settings.cache = xdg_folder("XDG_CACHE_HOME", ".cache");

  const std::string named = flags.config.empty() ? variable("GLOVEBOX_CONFIG") : flags.config;
  std::error_code ignored;
  if (!flags.ignore_file && (!named.empty() || fs::exists(settings.home / "glovebox.toml", ignored))) {
    settings.config = named.empty() ? settings.home / "glovebox.toml" : fs::absolute(named);
    if (const auto read = read_config(settings); !read) return pass_on(read);
  }
  for (const SettingSpec& spec : kSpecs) {
    const auto flag = flags.values.find(spec.key);
    const bool from_flag = flag != flags.values.end();
    const std::string text = from_flag ? flag->second : variable(spec.variable());
    if (!from_flag && text.empty()) continue;
    if (const auto set = assign(settings, spec, text); !set) {
      return fail("{} {}", from_flag ? spec.flag() : spec.variable(), set.error().message);
    }
  }
  read_kafka_variables(settings.kafka);

  const std::set topics = {settings.requests_topic, settings.results_topic, settings.alerts_topic,
                           settings.dead_letters_topic, settings.checkpoints_topic};
  if (topics.size() != kNames<Topic>.size() || topics.contains("")) return fail("each topic needs a name of its own");
  settings.keyring = settings.keyring.empty() ? settings.home / "keyring.json" : fs::absolute(settings.keyring);
  settings.checkpoint_file =
      settings.checkpoint_file.empty() ? settings.home / "checkpoint" : fs::absolute(settings.checkpoint_file);
  fall_back_on_local_stack(settings);
  return settings;
}

}  // namespace glovebox::cli
