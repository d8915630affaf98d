// Settings come from flags, then GLOVEBOX_* variables, then glovebox.toml. docs/configuration.md lists them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/error.h"
#include "core/log.h"
#include "ingest/kafka.h"

namespace glovebox::cli {

struct Settings {
  std::filesystem::path home;
  std::filesystem::path cache;
  std::filesystem::path config;  // empty if there is no file

  std::string brokers;
  std::string database_url;
  std::string admin_database_url;
  std::string compliance_database_url;
  std::string keyring;
  std::string public_keys;
  std::string checkpoint_file;
  std::string agent_key;
  bool require_signatures = false;
  std::string metrics_address;  // empty: the default
  std::string group = "glovebox";
  std::string requests_topic = "glovebox.requests";
  std::string results_topic = "glovebox.results";
  std::string alerts_topic = "glovebox.alerts";
  std::string dead_letters_topic = "glovebox.dead-letters";
  std::string checkpoints_topic = "glovebox.checkpoints";
  std::int64_t jobs = 0;            // 0: by the number of cores
  std::int64_t jobs_memory_mb = 0;  // 0: worked out from the host
  std::int64_t inbox_max = 10'000;
  std::int64_t lease_ms = 30'000;
  std::int64_t max_attempts = 3;
  std::int64_t file_lifetime_s = 86'400;
  std::int64_t checkpoint_interval_s = 60;
  std::int64_t verify_interval_s = 3600;
  std::int64_t retention_days = 0;  // 0: for ever
  std::int64_t alert_fold_after = 10;
  std::int64_t alert_fold_window_s = 10;
  std::int64_t job_uid = 65534;
  std::vector<std::string> waive;
  LogLevel log_level = LogLevel::kInfo;
  ingest::Properties kafka;

  bool private_database = false;  // none was set, so the home's own is meant
};

struct SettingSpec {
  struct Number {
    std::int64_t Settings::* field;
    std::int64_t least;
    std::int64_t most;
  };

  std::string_view key;  // in the file
  std::variant<std::string Settings::*, Number, bool Settings::*, std::vector<std::string> Settings::*,
               LogLevel Settings::*>
      field;
  std::string_view help;

  [[nodiscard]] std::string flag() const;
  [[nodiscard]] std::string variable() const;
};

std::span<const SettingSpec> setting_specs();

// What the command line gave.
struct Flags {
  std::string config;
  bool ignore_file = false;  // so that a broken file cannot keep services from being found and stopped
  std::map<std::string, std::string, std::less<>> values;  // by key
};

// An error names where the bad value came from. Services that are not set are those of the home's local stack.
Expected<Settings> load_settings(const Flags& flags);

}  // namespace glovebox::cli
