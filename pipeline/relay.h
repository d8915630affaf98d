#pragma once

#include <thread>

#include "auditor/folding.h"
#include "core/wakeup.h"
#include "ingest/producer.h"
#include "pipeline/pipeline.h"

namespace glovebox::pipeline {

// Moves the outbox to Kafka, on a thread of its own. Before it is destroyed it sends what it still can.
class Relay {
 public:
  Relay(Stages stages, const ingest::KafkaSettings& kafka, auditor::Folding folding);

  // If `unhurried`, it waits a moment for more to send.
  void wake(bool unhurried = false) { wakeup_.call(std::chrono::milliseconds(unhurried ? 200 : 0)); }

 private:
  ingest::Deliveries publish(std::span<Outgoing> messages);
  void provide_topics();
  void drain();

  Stages stages_;
  auditor::Folding folding_;
  ingest::Producer producer_;
  std::shared_ptr<const PolicyInForce> provided_for_;
  Wakeup wakeup_;
  bool failing_ = false;
  std::jthread thread_;
};

}  // namespace glovebox::pipeline
