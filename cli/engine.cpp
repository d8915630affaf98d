#include "cli/engine.h"

#include <sys/resource.h>

#include <thread>

#include "auditor/ring.h"
#include "cli/secrets.h"
#include "cli/services.h"
#include "core/crypto.h"
#include "core/encoding.h"
#include "executor/host_memory.h"
#include "pipeline/sweeper.h"

namespace glovebox::cli {
namespace {

constexpr std::chrono::milliseconds kRetryEvery{250};
constexpr int kLastTry = 40;

scrubber::Options with_key_ring(scrubber::Options options, const KeyRing& keys) {
  use_key_ring(options, keys);
  return options;
}

// A job with egress can have the worker hold 512 sockets, and a shell's usual limit is 1024.
void allow_many_open_files() {
  rlimit files{};
  if (::getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 65'536));
  ::setrlimit(RLIMIT_NOFILE, &files);
}

executor::Backends make_backends(const Settings& settings, std::set<std::string>& languages) {
  allow_many_open_files();
  executor::Options options = executor_options(settings);
  for (const executor::Runtime& runtime : options.runtimes) languages.insert(runtime.name);
  return open_backends(settings, std::move(options));
}

// A quarter is left for the worker, its ready interpreters and the page cache.
ingest::Capacity capacity_of(const Settings& settings, bool serves) {
  const auto by_host = [] { return std::max(executor::total_memory_mb() / 4 * 3, Limits().memory_mb); };
  // A worker keeps a quarter of its slots for agents that have nothing running, so it has more than `run`.
  const std::int64_t by_cores =
      std::max<std::int64_t>(serves ? 8 : 4, (serves ? 3 : 2) * std::thread::hardware_concurrency());
  return {settings.jobs > 0 ? settings.jobs : by_cores,
          settings.jobs_memory_mb > 0 ? settings.jobs_memory_mb : by_host(), settings.max_attempts};
}

std::function<PublicKeys()> current_signers(const Settings& settings, const KeyRing& at_start) {
  return [file = settings.keyring, &at_start] { return KeyRing::load(file).value_or(at_start).public_keys(); };
}

}  // namespace

Engine::Engine(const Settings& settings, std::stop_token stop)
    : Engine(settings, worker_scrubber_options(settings), std::move(stop)) {}

Engine::Engine(const Settings& settings, const scrubber::Options& scrubbing, std::stop_token stop)
    : stop_(std::move(stop)),
      worker_id_(to_hex(random_bytes(8))),
      keys_(load_key_ring(settings)),
      scrubber_(with_key_ring(scrubbing, keys_)),
      log_(scrubber_, settings.log_level),
      backends_(make_backends(settings, languages_)),
      database_(database_url(settings)),
      files_(database_, keys_, std::chrono::seconds(settings.file_lifetime_s), patience()),
      workspaces_(database_, keys_, patience()),
      inbox_(database_, keys_, worker_id_, std::chrono::milliseconds(settings.lease_ms)),
      auditor_(database_, inbox_, worker_id_, patience()),
      agent_keys_(current_signers(settings, keys_)),
      intake_(stages(), languages_, settings.require_signatures),
      pipeline_(stages(), {capacity_of(settings, stop_.stop_possible()), scrubbing.known_secrets,
                           current_signers(settings, keys_),
                           or_throw(policy::load_review_settings(settings.config, scrubbing.known_secrets))}) {}

pipeline::Stages Engine::stages() {
  return {keys_,     scrubber_, policy_,     profiles_,   backends_, inbox_, auditor_,
          database_, files_,    workspaces_, agent_keys_, metrics_,  log_};
}

store::Patience Engine::patience() const {
  return [this](const store::Unavailable& error, int tries) {
    if (tries == 1) log_.warning("waiting for the database", {error});
    if (tries >= kLastTry && (stop_.stop_requested() || !stop_.stop_possible())) return false;
    std::this_thread::sleep_for(kRetryEvery);
    return true;
  };
}

void Engine::check_database() {
  require_current_schema(database_);
  watchdog_ = pipeline::start_watchdog(database_, log_);
  auditor::adopt_ring(auditor_.journal(), keys_);
}

}  // namespace glovebox::cli
