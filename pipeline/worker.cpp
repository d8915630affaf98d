#include "pipeline/worker.h"

#include <algorithm>

#include "pipeline/dispatcher.h"
#include "pipeline/feeder.h"
#include "pipeline/relay.h"
#include "pipeline/sweeper.h"

namespace glovebox::pipeline {

// They end in the reverse order: intake stops, jobs drain, the stop is signed, and the last messages go out.
void serve(Stages stages, const Intake& intake, const Pipeline& pipeline, const WorkerSettings& settings,
           const std::function<void(int port)>& on_ready, const std::stop_token& stop) {
  std::optional<Monitor> monitor;
  if (settings.listener) monitor.emplace(stages, settings.kafka, *settings.listener);
  const std::jthread sweeper = start_sweeper(stages.files, stages.log);
  Relay relay(stages, settings.kafka, settings.folding);
  const Custodian custodian(stages, settings.custody, settings.kafka);
  const std::jthread retention = start_retention(stages, settings.retention);
  const std::jthread reloader = start_reloader(stages, settings.policy);
  Dispatcher dispatcher(stages, pipeline, [&](bool more_follow) { relay.wake(more_follow); });
  Feeder feeder(stages, intake, settings.kafka, settings.inbox_max);
  if (monitor) monitor->set_serving(true);
  on_ready(monitor ? monitor->port() : 0);
  while (!stop.stop_requested()) {
    const std::vector<Receipt> receipts = feeder.step();
    dispatcher.notice(receipts);
    if (std::ranges::any_of(receipts, [](const Receipt& each) { return each.answer.has_value(); })) relay.wake();
  }
  if (monitor) monitor->set_serving(false);
  dispatcher.stop_claiming();
  stages.log.info("draining");
}

}  // namespace glovebox::pipeline
