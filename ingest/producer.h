#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ingest/kafka.h"

namespace glovebox::ingest {

// For each message sent, in order: nothing if the broker has it, or why not.
using Deliveries = std::vector<std::optional<std::string>>;

// An agent's message, on its way to the one topic that is raw.
struct RawRequest {
  std::string agent_id;
  std::string bytes;
};

// An idempotent producer, for one thread. Sending returns once every message is acknowledged or has failed,
// which takes at most ten seconds.
class Producer {
 public:
  explicit Producer(KafkaSettings settings);

  // Throws Failure unless a broker answers and has the topic.
  void require_topic(Topic topic) const;

  Deliveries publish(std::span<const Outgoing> messages);
  Deliveries submit(std::span<const RawRequest> requests);

 private:
  using Headers = std::vector<std::pair<std::string, std::string>>;

  void connect();
  void enqueue(Topic topic, std::string_view key, const Headers& headers, std::string_view value,
               std::optional<std::string>& delivery);
  void await_deliveries();

  KafkaSettings settings_;
  std::optional<KafkaClient> client_;
};

}  // namespace glovebox::ingest
