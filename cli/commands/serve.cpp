#include "cli/address.h"
#include "cli/commands/commands.h"
#include "cli/custody.h"
#include "cli/engine.h"
#include "cli/policy_file.h"
#include "cli/services.h"
#include "cli/signals.h"
#include "core/files.h"
#include "ingest/topics.h"
#include "pipeline/worker.h"

namespace glovebox::cli {
namespace {

std::optional<pipeline::Listener> listener_of(std::string_view address) {
  if (address == "off") return std::nullopt;
  if (address.empty()) return pipeline::Listener{.host = "127.0.0.1", .port = 9464, .or_any_port = true};
  const auto parsed = parse_address(address);
  if (!parsed) throw Failure("metrics_address must be HOST:PORT, a port on loopback, or off");
  return pipeline::Listener{parsed->host, parsed->port};
}

}  // namespace

int serve(const Invocation& invocation, const std::string& ready_file) {
  const Settings& settings = invocation.settings;
  pipeline::WorkerSettings worker{kafka_settings(settings), settings.inbox_max};
  worker.listener = listener_of(settings.metrics_address);
  const StopSignals signals;
  const auto hung_up = catch_hangups();
  Engine engine(settings, signals.token());
  const pipeline::Stages stages = engine.stages();
  PolicyFile policy = open_policy_file(settings, invocation.flags, stages);
  worker.policy = std::move(policy.source);
  worker.policy.is_asked = hung_up;

  // A service that is absent at the start is more likely a wrong setting than an outage, so it is not waited for.
  engine.check_database();
  worker.kafka.on_notice = [&](std::string_view text) {
    stages.log.warning("Kafka client", {{"notice", stages.scrubber.scrub(text)}});
  };
  const policy::Names own_topics = policy.first.profiles.results_topics();
  ingest::create_topics(worker.kafka, std::vector(own_topics.begin(), own_topics.end()));
  worker.folding = {settings.alert_fold_after, std::chrono::seconds(settings.alert_fold_window_s)};
  worker.custody = custody_settings(settings, stages.scrubber, std::move(policy.first));
  worker.retention = {std::chrono::days(settings.retention_days), std::chrono::seconds(settings.file_lifetime_s)};

  const auto on_ready = [&](int port) {
    stages.log.info("ready", {{"jobs", engine.pipeline().capacity().jobs},
                              {"jobs_memory_mb", engine.pipeline().capacity().memory_mb},
                              {"metrics_port", port}});
    if (!ready_file.empty()) replace_file(ready_file, fmt::format("{{\"metrics_port\": {}}}\n", port), 0644);
  };
  pipeline::serve(stages, engine.intake(), engine.pipeline(), worker, on_ready, signals.token());
  stages.log.info("stopped");
  return kExitDone;
}

}  // namespace glovebox::cli
