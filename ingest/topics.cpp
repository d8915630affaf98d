#include "ingest/topics.h"

#include <chrono>
#include <span>
#include <thread>

#include "core/error.h"
#include "ingest/handles.h"

namespace glovebox::ingest {
namespace {

constexpr int kTimeoutMs = 10'000;
constexpr int kBrokerDefault = -1;

KafkaClient admin_client(const KafkaSettings& settings) { return {settings, KafkaClient::Role::kProducer, {}, {}}; }

std::vector<Topic> missing_topics(const KafkaClient& client) {
  const auto existing = list_topics(client);
  std::vector<Topic> missing;
  for (std::size_t i = 0; i < client.settings().topics.size(); ++i) {
    if (!existing.contains(client.settings().topics[i])) missing.push_back(static_cast<Topic>(i));
  }
  return missing;
}

void create_topic(const KafkaClient& client, Topic topic) {
  const std::string& name = client.settings().topic(topic);
  const int partitions = topic == Topic::kRequests || topic == Topic::kResults ? 8 : 1;
  std::array<char, 512> complaint{};
  const Owned<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> spec(
      rd_kafka_NewTopic_new(name.c_str(), partitions, kBrokerDefault, complaint.data(), complaint.size()));
  if (!spec) throw Failure(fmt::format("cannot create the topic {}: {}", name, complaint.data()));
  if (topic == Topic::kRequests) {
    // Requests are raw, so they are kept for a day. Only a closed segment can expire.
    rd_kafka_NewTopic_set_config(spec.get(), "retention.ms", "86400000");
    rd_kafka_NewTopic_set_config(spec.get(), "segment.ms", "3600000");
  } else if (topic == Topic::kCheckpoints) {
    rd_kafka_NewTopic_set_config(spec.get(), "retention.ms", "-1");
  }

  const Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> queue(rd_kafka_queue_new(client.get()));
  rd_kafka_NewTopic_t* specs = spec.get();
  rd_kafka_CreateTopics(client.get(), &specs, 1, nullptr, queue.get());
  const Owned<rd_kafka_event_t, rd_kafka_event_destroy> event(rd_kafka_queue_poll(queue.get(), -1));
  rd_kafka_resp_err_t error = rd_kafka_event_error(event.get());
  if (error == RD_KAFKA_RESP_ERR_NO_ERROR) {
    std::size_t count = 0;
    error = rd_kafka_topic_result_error(*rd_kafka_CreateTopics_result_topics(event.get(), &count));
  }
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR && error != RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) {
    throw Failure(fmt::format("cannot create the topic {}: {}; have the broker's administrator create it", name,
                              rd_kafka_err2str(error)));
  }
}

}  // namespace

std::map<std::string, int> list_topics(const KafkaClient& client) {
  const rd_kafka_metadata_t* answer = nullptr;
  if (const auto error = rd_kafka_metadata(client.get(), 1, nullptr, &answer, kTimeoutMs)) {
    throw Failure(fmt::format("no Kafka broker answers at {}: {}", client.settings().brokers, rd_kafka_err2str(error)));
  }
  const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(answer);
  std::map<std::string, int> topics;
  for (const auto& topic : std::span(metadata->topics, static_cast<std::size_t>(metadata->topic_cnt))) {
    if (topic.err == RD_KAFKA_RESP_ERR_NO_ERROR) topics[topic.topic] = topic.partition_cnt;
  }
  return topics;
}

int count_partitions(const KafkaClient& client, Topic topic) {
  const std::string& name = client.settings().topic(topic);
  const auto topics = list_topics(client);
  if (!topics.contains(name)) throw Failure(fmt::format("there is no topic {}; `glovebox serve` creates it", name));
  return topics.at(name);
}

std::vector<Topic> missing_topics(const KafkaSettings& settings) { return missing_topics(admin_client(settings)); }

void create_topics(const KafkaSettings& settings) {
  const KafkaClient client = admin_client(settings);
  for (const Topic topic : missing_topics(client)) create_topic(client, topic);

  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(kTimeoutMs);
  while (!missing_topics(client).empty()) {
    if (std::chrono::steady_clock::now() > deadline) throw Failure("the broker does not list the topics that it made");
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

}  // namespace glovebox::ingest
