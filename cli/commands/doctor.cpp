#include <fmt/format.h>

#include <algorithm>

#include "auditor/ring.h"
#include "cli/commands/commands.h"
#include "cli/json.h"
#include "cli/secrets.h"
#include "cli/services.h"
#include "ingest/topics.h"
#include "policy/profiles.h"
#include "scrubber/scrubber.h"

namespace glovebox::cli {
namespace {

class Examination {
 public:
  // `probe` says what it found, or throws what is wrong.
  bool check(std::string name, std::string remedy, const std::function<std::string()>& probe) {
    try {
      checks.push_back({name, true, probe(), ""});
    } catch (const std::exception& error) {
      checks.push_back({std::move(name), false, error.what(), std::move(remedy)});
    }
    return checks.back().passed;
  }

  std::vector<Check> checks;
};

// Those that some agent's job could run on.
void examine_backends(Examination& examination, const Settings& settings, policy::Names names,
                      const executor::Options& options) {
  names.erase(std::string(kNamespaceBackend));
  for (const std::string& name : names) {
    examination.check("backend " + name, "Install its runtime, or correct [backends]; see docs/isolation.md.", [&] {
      executor::Backends backends = open_backends(settings, options);
      const std::string image = backends.get(name).image();
      return image.empty() ? "starts, with the host's runtimes" : "starts, with the image " + image;
    });
  }
}

void examine_host(Examination& examination, const Settings& settings) {
  executor::Options options;
  policy::Names backends;
  const bool configured = examination.check("configuration", "Correct the file; see docs/configuration.md.", [&] {
    backends = or_throw(policy::load_profiles(settings.config)).backends();
    or_throw(executor::load_oci_settings(settings.config));
    options = executor_options(settings);
    return settings.config.empty() ? "the defaults" : settings.config.string();
  });
  examination.check("scrubber", "Correct the secret or the rule; see docs/secrets.md.", [&] {
    return fmt::format("the rules load; configured secrets: {}",
                       worker_scrubber_options(settings).known_secrets.size());
  });
  if (!configured) return;
  std::ranges::move(executor::check_host(options), std::back_inserter(examination.checks));
  examine_backends(examination, settings, std::move(backends), options);
}

void examine_broker(Examination& examination, const Settings& settings) {
  std::vector<std::string> missing;
  const auto reach = [&] {
    const ingest::KafkaSettings kafka = kafka_settings(settings);
    for (const Topic topic : ingest::missing_topics(kafka)) missing.push_back(kafka.topic(topic));
    return "Kafka answers at " + settings.brokers;
  };
  if (!examination.check("broker", "Run `glovebox local up`, or set GLOVEBOX_BROKERS to a running Kafka.", reach))
    return;
  examination.check("topics", "Start `glovebox serve`, which creates them, or have the administrator do so.", [&] {
    if (!missing.empty()) throw Failure(fmt::format("missing: {}", fmt::join(missing, ", ")));
    return "all exist";
  });
}

// Returns whether the schema can be used.
bool examine_database(Examination& examination, const Settings& settings, std::optional<store::Database>& database) {
  const auto answer = [&](const char* sql) {
    return std::string(database->query(store::Mode::kSnapshot, sql)[0].text(0));
  };
  const auto reach = [&] {
    database.emplace(database_url(settings));
    return answer("SELECT 'PostgreSQL ' || current_setting('server_version') || ' answers, as ' || current_user");
  };
  if (!examination.check("database", "Run `glovebox local up`, or set GLOVEBOX_DATABASE_URL to a running PostgreSQL.",
                         reach)) {
    return false;
  }
  examination.check("durability", "Set fsync = on in postgresql.conf, and connect to the primary.", [&] {
    if (answer("SHOW fsync") != "on") throw Failure("fsync is off, so a crash can lose records");
    if (answer("SELECT pg_is_in_recovery()") == "t") throw Failure("the server is a read-only standby");
    return "commits reach the disk";
  });
  return examination.check("schema", "Run `glovebox migrate`, with GLOVEBOX_ADMIN_DATABASE_URL set to the owner.", [&] {
    require_current_schema(*database);
    if (answer("SELECT has_table_privilege('audit.records', 'INSERT')") != "t") {
      throw Failure("this role may not append records");
    }
    return "up to date";
  });
}

void examine_keys(Examination& examination, const Settings& settings, store::Database* database) {
  examination.check("key ring", "Give every worker the same ring. `glovebox keys init` makes the first.", [&] {
    const KeyRing ring = load_key_ring(settings);
    if (database == nullptr) return settings.keyring;
    database->transact(store::Mode::kSnapshot, [&](store::Transaction& transaction) {
      if (auditor::compare_ring(transaction, ring) != auditor::RingState::kDifferent) return;
      throw Failure(fmt::format("{} differs from the ring that the database recorded", settings.keyring));
    });
    return settings.keyring;
  });
}

}  // namespace

int doctor(const Invocation& invocation) {
  const Settings& settings = invocation.settings;
  Examination examination;
  std::optional<store::Database> database;
  examine_host(examination, settings);
  examine_broker(examination, settings);
  const bool has_schema = examine_database(examination, settings, database);
  examine_keys(examination, settings, has_schema ? &*database : nullptr);

  const scrubber::Scrubber scrubber(readable_secrets(settings));
  const bool healthy = std::ranges::all_of(examination.checks, &Check::passed);
  Json list = Json::array();
  for (const auto& [name, passed, raw_detail, remedy] : examination.checks) {
    const std::string detail = scrubber.scrub(raw_detail).bytes();
    list.push_back({{"name", name}, {"ok", passed}, {"detail", detail}, {"remedy", passed ? Json() : Json(remedy)}});
    if (invocation.json) continue;
    print_line(fmt::format("{:4}  {}: {}", passed ? "ok" : "FAIL", name, detail));
    if (!passed) print_line("      Remedy: " + remedy);
  }
  if (invocation.json) print_json({{"ok", healthy}, {"checks", list}});
  return healthy ? kExitDone : kExitFailed;
}

}  // namespace glovebox::cli
