#include "pipeline/relay.h"

#include "auditor/outbox.h"

namespace glovebox::pipeline {
namespace {

constexpr std::chrono::milliseconds kLookAgain{250};

}  // namespace

Relay::Relay(Stages stages, const ingest::KafkaSettings& kafka, auditor::Folding folding)
    : stages_(stages), folding_(folding), producer_(kafka), thread_([this](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          wakeup_.wait_for(kLookAgain, stop);
          // Until the policy is in force, it is not known where a result may go.
          if (stages_.profiles.get()) drain();
        }
        if (!failing_ && stages_.profiles.get()) drain();
      }) {}

ingest::Deliveries Relay::publish(std::span<Outgoing> messages) {
  if (messages.empty()) return {};
  const auto in_force = stages_.profiles.get();
  for (Outgoing& message : messages) {
    if (message.topic == Topic::kResults) message.own_topic = in_force->profiles.agent(message.key).results_topic;
  }
  Stopwatch watch(stages_.metrics);
  ingest::Deliveries deliveries = producer_.publish(messages);
  watch.lap(Step::kPublish);
  return deliveries;
}

// An agent reads its topic before it has any result.
void Relay::provide_topics() {
  const auto in_force = stages_.profiles.get();
  if (std::exchange(provided_for_, in_force) == in_force) return;
  for (const std::string& topic : in_force->profiles.results_topics()) producer_.provide(topic);
}

void Relay::drain() {
  try {
    provide_topics();
    while (true) {
      const auto start = std::chrono::steady_clock::now();
      const auto [delivered, failed, deferred, failure] =
          auditor::relay_outbox(stages_.database, [this](auto messages) { return publish(messages); }, folding_);
      if (failure && !std::exchange(failing_, true)) {
        stages_.log.warning("messages wait in the outbox", {Failure(*failure)});
      }
      if (delivered > 0 && failed == 0 && std::exchange(failing_, false)) stages_.log.info("publishing again");
      // Messages that fail quickly have been put off, and others may be waiting behind them.
      const bool stuck = delivered == 0 && failed > 0 && std::chrono::steady_clock::now() - start > kLookAgain;
      if (stuck || (deferred == 0 && delivered + failed < auditor::kOutboxBatch)) return;
    }
  } catch (const std::exception& error) {
    if (!std::exchange(failing_, true)) stages_.log.warning("messages wait in the outbox", {error});
  }
}

}  // namespace glovebox::pipeline
