#pragma once

#include <chrono>
#include <set>
#include <span>
#include <vector>

#include "ingest/kafka.h"

struct rd_kafka_message_s;
struct rd_kafka_topic_partition_list_s;

namespace glovebox::ingest {

// The partitions whose requests wait in Kafka.
struct Pause {
  bool all = false;
  std::set<std::int64_t> partitions;

  bool operator==(const Pause&) const = default;
  [[nodiscard]] bool covers(std::int64_t partition) const { return all || partitions.contains(partition); }
};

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

  void set_pause(Pause pause);

 private:
  struct Callbacks;

  Incoming skip_unreadable(const rd_kafka_message_s& error);
  void move_pause(const rd_kafka_topic_partition_list_s& partitions, const Pause& from, const Pause& to);

  Pause pause_;
  std::map<std::int32_t, std::int64_t> skipped_;  // by partition, the last offset that could not be read
  KafkaClient client_;
};

}  // namespace glovebox::ingest
