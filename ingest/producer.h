#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/error.h"
#include "ingest/kafka.h"

namespace glovebox::ingest {

// Where the broker put a message, or why it does not have it.
using Delivery = Expected<Origin>;
using Deliveries = std::vector<Delivery>;

// An agent's message, on its way to the one topic that is raw.
struct RawRequest {
  std::string agent_id;
  std::string bytes;
  std::optional<std::string> signature;
  std::string traceparent;
};

// An idempotent producer, for one thread. Sending returns once every message is acknowledged or has failed,
// which takes at most ten seconds.
class Producer {
 public:
  explicit Producer(KafkaSettings settings);

  // Throws Failure unless a broker answers and has the topic.
  void require_topic(Topic topic) const;

  // An agent's own topic is created if it is missing. If that cannot be done, its messages fail at once.
  Deliveries publish(std::span<const Outgoing> messages);
  // Does the same ahead of time. A failure is left for `publish` to report.
  void provide(const std::string& own_topic) { std::ignore = prepare(own_topic); }
  Deliveries submit(std::span<const RawRequest> requests);

 private:
  using Headers = std::vector<std::pair<std::string, std::string>>;

  struct OwnTopic {
    Expected<void> usable;
    std::chrono::steady_clock::time_point look_again;
  };

  void connect();
  Expected<void> prepare(const std::string& own_topic);
  void enqueue(const std::string& topic, std::string_view key, const Headers& headers, std::string_view value,
               Delivery& delivery);
  void await_deliveries();

  KafkaSettings settings_;
  std::optional<KafkaClient> client_;
  std::map<std::string, OwnTopic> own_topics_;
};

}  // namespace glovebox::ingest
