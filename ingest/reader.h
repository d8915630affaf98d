#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

#include "ingest/kafka.h"

namespace glovebox::ingest {

struct Published {
  std::string value;
  RequestKey key;       // from the headers; empty where there are none
  std::string answers;  // of a refusal, the place of the message that was refused, as PARTITION:OFFSET
};

// Reads every partition of one topic, outside any consumer group. For one thread.
class TopicReader {
 public:
  enum class From { kStart, kRecent, kNow };  // `kRecent` is 64 messages before the end of each partition

  // Whatever is published after this returns will be read. Throws Failure if the topic cannot be reached.
  TopicReader(const KafkaSettings& settings, const std::string& name, From from);
  TopicReader(const KafkaSettings& settings, Topic topic, From from)
      : TopicReader(settings, settings.topic(topic), from) {}

  std::optional<Published> next(std::chrono::milliseconds longest);

  // Whether all that the topic held at the start has been read.
  [[nodiscard]] bool caught_up() const { return unread_until_.empty(); }

 private:
  KafkaClient client_;
  std::map<std::int32_t, std::int64_t> unread_until_;
};

}  // namespace glovebox::ingest
