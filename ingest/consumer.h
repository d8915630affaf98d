#pragma once

#include <chrono>
#include <span>
#include <vector>

#include "ingest/kafka.h"

namespace glovebox::ingest {

// This worker's share of the requests topic. For one thread, which must keep calling `poll`, paused or not.
class RequestConsumer {
 public:
  explicit RequestConsumer(const KafkaSettings& settings);
  // Commits what was settled, and leaves the group.
  ~RequestConsumer();

  // Waits up to `longest` for a message, then adds to `batch` those that are ready, within bounds on count and size.
  // Throws Failure if the client can never work again.
  void poll(std::vector<Incoming>& batch, std::chrono::milliseconds longest);

  // Lets the group's offsets move past messages that are now durable elsewhere.
  void settle(std::span<const Incoming> batch);

  // While paused, requests wait in Kafka.
  void set_paused(bool paused);

 private:
  struct Callbacks;

  bool paused_ = false;
  KafkaClient client_;
};

}  // namespace glovebox::ingest
