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
          drain();
        }
        if (!failing_) drain();
      }) {}

void Relay::drain() {
  const auto publish = [this](std::span<const Outgoing> messages) { return producer_.publish(messages); };
  try {
    while (true) {
      const auto [delivered, counted, failure] = auditor::relay_outbox(stages_.database, publish, folding_);
      if (failure && delivered == 0) throw Failure(*failure);
      if (delivered + counted == 0) return;
      if (delivered > 0 && std::exchange(failing_, false)) stages_.log.info("publishing again");
    }
  } catch (const std::exception& error) {
    if (!std::exchange(failing_, true)) stages_.log.warning("messages wait in the outbox", {error});
  }
}

}  // namespace glovebox::pipeline
