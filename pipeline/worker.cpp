#include "pipeline/worker.h"

#include <future>

#include "ingest/consumer.h"
#include "pipeline/dispatcher.h"
#include "pipeline/relay.h"
#include "pipeline/sweeper.h"

namespace glovebox::pipeline {
namespace {

using namespace std::chrono_literals;

// Moves requests from Kafka into the inbox. An offset is settled only once its message is durable. The consumer is
// polled even while the database keeps us waiting, so that the group does not give our partitions away.
class Feeder {
 public:
  Feeder(Stages stages, const Intake& intake, const WorkerSettings& settings)
      : stages_(stages), intake_(intake), inbox_max_(settings.inbox_max), consumer_(settings.kafka) {}

  // Returns whether anything was stored.
  bool step() {
    consumer_.poll(waiting_, 100ms);
    if (waiting_.empty()) return false;
    auto stored = std::async(std::launch::async, [this] { return store(); });
    std::vector<Incoming> meanwhile;
    while (stored.wait_for(500ms) != std::future_status::ready) {
      consumer_.set_paused(true);
      consumer_.poll(meanwhile, 0ms);
    }

    const bool done = stored.get();
    if (done) {
      consumer_.settle(waiting_);
      waiting_.clear();
    }
    std::ranges::move(meanwhile, std::back_inserter(waiting_));
    consumer_.set_paused(!done);
    return done;
  }

 private:
  bool store() {
    try {
      if (stages_.inbox.depth() >= inbox_max_) return false;
      std::ignore = intake_.admit(waiting_);
      failing_ = false;
      return true;
    } catch (const Failure& error) {
      if (!std::exchange(failing_, true)) stages_.log.warning("requests wait in Kafka", {error});
      return false;
    }
  }

  Stages stages_;
  const Intake& intake_;
  std::int64_t inbox_max_;
  ingest::RequestConsumer consumer_;
  std::vector<Incoming> waiting_;
  bool failing_ = false;
};

}  // namespace

// They end in the reverse order: intake stops, jobs drain, the stop is signed, and the last messages go out.
void serve(Stages stages, const Intake& intake, const Pipeline& pipeline, const WorkerSettings& settings,
           const std::function<void()>& on_ready, const std::stop_token& stop) {
  const std::jthread sweeper = start_sweeper(stages.files, stages.log);
  Relay relay(stages, settings.kafka, settings.folding);
  const Custodian custodian(stages, settings.custody, settings.kafka);
  const std::jthread retention = start_retention(stages, settings.retention);
  const std::jthread reloader = start_reloader(stages, settings.policy);
  Dispatcher dispatcher(stages, pipeline, settings.jobs, [&] { relay.wake(); });
  Feeder feeder(stages, intake, settings);
  on_ready();
  while (!stop.stop_requested()) {
    if (!feeder.step()) continue;
    dispatcher.wake();
    relay.wake();
  }
  stages.log.info("draining");
}

}  // namespace glovebox::pipeline
