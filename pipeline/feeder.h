#pragma once

#include <chrono>
#include <vector>

#include "ingest/consumer.h"
#include "pipeline/intake.h"

namespace glovebox::pipeline {

// Moves requests from Kafka into the inbox. An offset is settled only once its message is durable. The consumer is
// polled even while the database keeps us waiting, so that the group does not give our partitions away.
class Feeder {
 public:
  // From a depth of `inbox_max` on, requests wait in Kafka.
  Feeder(Stages stages, const Intake& intake, const ingest::KafkaSettings& kafka, std::int64_t inbox_max)
      : stages_(stages), intake_(intake), inbox_max_(inbox_max), consumer_(kafka) {}

  // Gives the receipts of what it stored.
  std::vector<Receipt> step();

 private:
  struct Progress {
    ingest::Pause pause;
    std::vector<Receipt> receipts;  // for the first so many of `waiting_`
  };

  Progress store();
  ingest::Pause find_crowding();
  void pause(const ingest::Pause& partitions);

  Stages stages_;
  const Intake& intake_;
  std::int64_t inbox_max_;
  ingest::RequestConsumer consumer_;
  std::vector<Incoming> waiting_;
  bool failing_ = false;

  // Counting a deep inbox is slow, so the last count serves until the limit may have been reached.
  ingest::Backlog backlog_;
  std::chrono::steady_clock::time_point counted_at_;
  std::int64_t added_since_ = 0;
};

}  // namespace glovebox::pipeline
