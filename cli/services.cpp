#include "cli/services.h"

#include <algorithm>
#include <cstdlib>

#include "auditor/ring.h"
#include "cli/terminal.h"
#include "cli/text_input.h"
#include "store/migrations.h"
#include "store/url.h"

namespace glovebox::cli {
namespace {

constexpr std::size_t kLargestKeyFile = 1 << 20;

}  // namespace

const std::string& database_url(const Settings& settings) {
  for (const std::string* url :
       {&settings.database_url, &settings.admin_database_url, &settings.compliance_database_url}) {
    if (!url->empty()) return *url;
  }
  throw Failure("no database is set; run `glovebox local up`, or set GLOVEBOX_DATABASE_URL");
}

const std::string& compliance_url(const Settings& settings) {
  if (!settings.compliance_database_url.empty()) return settings.compliance_database_url;
  return settings.admin_database_url.empty() ? database_url(settings) : settings.admin_database_url;
}

std::unique_ptr<store::Database> open_history(const std::string& url) {
  auto database = std::make_unique<store::Database>(url);
  require_current_schema(*database);
  return database;
}

std::optional<PublicKeys> public_keys(const Settings& settings) {
  if (settings.public_keys.empty()) {
    std::error_code ignored;
    return std::filesystem::exists(settings.keyring, ignored) ? std::optional(load_key_ring(settings).public_keys())
                                                              : std::nullopt;
  }
  if (auto key = PublicKey::parse(settings.public_keys)) return PublicKeys{{std::move(*key)}};
  const auto keys = PublicKeys::parse(TextInput(settings.public_keys).rest(kLargestKeyFile));
  if (!keys) throw Failure(fmt::format("{}: {}", settings.public_keys, keys.error().message));
  return *keys;
}

ingest::KafkaSettings kafka_settings(const Settings& settings) {
  if (settings.brokers.empty()) throw Failure("no broker is set; run `glovebox local up`, or set GLOVEBOX_BROKERS");
  return {.brokers = settings.brokers,
          .group = settings.group,
          .topics = {settings.requests_topic, settings.results_topic, settings.alerts_topic,
                     settings.dead_letters_topic, settings.checkpoints_topic},
          .properties = settings.kafka};
}

executor::Options executor_options(const Settings& settings) {
  return {.runtimes = or_throw(executor::load_runtimes(settings.config)),
          .waived_controls = settings.waive,
          .job_uid = static_cast<uid_t>(settings.job_uid)};
}

executor::Backends open_backends(const Settings& settings, executor::Options options) {
  return {std::move(options), or_throw(executor::load_oci_settings(settings.config)), settings.cache / "images"};
}

KeyRing load_key_ring(const Settings& settings) {
  if (std::error_code error; !std::filesystem::exists(settings.keyring, error) && !error) {
    throw Failure(
        fmt::format("there is no key ring at {}; copy the one that the other workers use, or make the first "
                    "with `glovebox keys init`",
                    settings.keyring));
  }
  return or_throw(KeyRing::load(settings.keyring));
}

std::vector<std::string> own_passwords(const Settings& settings) {
  std::vector<std::string> passwords;
  for (const std::string* url :
       {&settings.database_url, &settings.admin_database_url, &settings.compliance_database_url}) {
    if (auto parts = store::parse_url(*url))
      passwords.insert(passwords.end(), {(*parts)["password"], (*parts)["sslpassword"]});
  }
  if (const char* password = std::getenv("PGPASSWORD")) passwords.emplace_back(password);
  for (const auto& [name, value] : settings.kafka) {
    if (name.ends_with("password") || name.ends_with("secret")) passwords.push_back(value);
  }
  std::erase_if(passwords, [](const std::string& password) { return password.size() < kShortestSecret; });
  return passwords;
}

void require_current_schema(store::Database& database) {
  if (const auto pending = store::pending_migrations(database); !pending.empty()) {
    throw Failure(fmt::format("the database lacks migration {}; run `glovebox migrate`", pending.front()));
  }
}

std::vector<std::string> migrate_database(const Settings& settings) {
  const auto role_of = [](const std::string& url) {
    return url.empty()
               ? ""
               : std::string(store::Database(url).query(store::Mode::kSnapshot, "SELECT current_user")[0].text(0));
  };
  const store::Logins logins{role_of(database_url(settings)), role_of(settings.compliance_database_url),
                             settings.retention_days > 0};
  store::Database admin(settings.admin_database_url.empty() ? database_url(settings) : settings.admin_database_url);
  return store::migrate(admin, logins);
}

bool create_key_ring(const Settings& settings) {
  if (std::filesystem::exists(settings.keyring)) return false;
  std::filesystem::create_directories(std::filesystem::path(settings.keyring).parent_path());
  return KeyRing::create(settings.keyring);
}

local::Stack open_stack(const Settings& settings) { return {settings.home, settings.cache, say}; }

void start_private_database(local::Stack& stack, Settings& settings) {
  stack.start_database();
  const local::Endpoints endpoints = stack.endpoints();
  settings.database_url = endpoints.database_url;
  settings.admin_database_url = endpoints.admin_database_url;
  migrate_database(settings);

  // A new ring in place of a lost one would only hide the loss.
  store::Database(settings.database_url).transact(store::Mode::kSnapshot, [&](store::Transaction& transaction) {
    if (!auditor::has_recorded_ring(transaction)) create_key_ring(settings);
  });
}

}  // namespace glovebox::cli
