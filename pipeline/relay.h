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

  void wake() { wakeup_.call(); }

 private:
  void drain();

  Stages stages_;
  auditor::Folding folding_;
  ingest::Producer producer_;
  Wakeup wakeup_;
  bool failing_ = false;
  std::jthread thread_;
};

}  // namespace glovebox::pipeline
