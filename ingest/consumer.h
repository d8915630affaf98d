#pragma once

#include <chrono>
#include <span>
#include <vector>

#include "ingest/kafka.h"

struct rd_kafka_message_s;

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

  Incoming skip_unreadable(const rd_kafka_message_s& error);

  bool paused_ = false;
  std::map<std::int32_t, std::int64_t> skipped_;  // by partition, the last offset that could not be read
  KafkaClient client_;
};

}  // namespace glovebox::ingest
