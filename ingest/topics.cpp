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

}  // namespace

TopicShape shape_of(Topic kind) {
  // Requests are raw, so they are kept for a day. Only a closed segment can expire.
  if (kind == Topic::kRequests) return {8, {{"retention.ms", "86400000"}, {"segment.ms", "3600000"}}};
  if (kind == Topic::kCheckpoints) return {1, {{"retention.ms", "-1"}}};
  return {kind == Topic::kResults ? 8 : 1};
}

void create_topic(const KafkaClient& client, Topic kind, const std::string& name) {
  const TopicShape shape = shape_of(kind);
  std::array<char, 512> complaint{};
  const Owned<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> spec(
      rd_kafka_NewTopic_new(name.c_str(), shape.partitions, kBrokerDefault, complaint.data(), complaint.size()));
  if (!spec) throw Failure(fmt::format("cannot create the topic {}: {}", name, complaint.data()));
  for (const auto& [key, value] : shape.config) rd_kafka_NewTopic_set_config(spec.get(), key.c_str(), value.c_str());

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
    throw Failure(
        fmt::format("cannot create the topic {}: {}; `glovebox provision` prints what the broker's "
                    "administrator has to run",
                    name, rd_kafka_err2str(error)));
  }
}

std::map<std::string, int> list_topics(const KafkaClient& client) {
  const rd_kafka_metadata_t* answer = nullptr;
  if (const auto error = rd_kafka_metadata(client.get(), 1, nullptr, &answer, kTimeoutMs)) {
    const std::string cause = client.last_notice();
    throw Failure(fmt::format("no Kafka broker answers at {}: {}", client.settings().brokers,
                              cause.empty() ? rd_kafka_err2str(error) : cause));
  }
  const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(answer);
  std::map<std::string, int> topics;
  for (const auto& topic : std::span(metadata->topics, static_cast<std::size_t>(metadata->topic_cnt))) {
    if (topic.err == RD_KAFKA_RESP_ERR_NO_ERROR) topics[topic.topic] = topic.partition_cnt;
  }
  return topics;
}

int count_partitions(const KafkaClient& client, const std::string& name) {
  const auto topics = list_topics(client);
  if (!topics.contains(name)) {
    throw Failure(
        fmt::format("there is no topic {}, or this client may not see it; `glovebox serve` creates it", name));
  }
  return topics.at(name);
}

std::vector<Topic> missing_topics(const KafkaSettings& settings) { return missing_topics(admin_client(settings)); }

void create_topics(const KafkaSettings& settings, std::span<const std::string> own_topics) {
  const KafkaClient client = admin_client(settings);
  const auto existing = list_topics(client);
  for (const std::string& name : own_topics) {
    try {
      if (!existing.contains(name)) create_topic(client, Topic::kResults, name);
    } catch (const Failure& error) {
      client.notice(error.what());  // one agent's topic must not keep the others waiting
    }
  }
  for (const Topic topic : missing_topics(client)) create_topic(client, topic, settings.topic(topic));

  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(kTimeoutMs);
  while (!missing_topics(client).empty()) {
    if (std::chrono::steady_clock::now() > deadline) throw Failure("the broker does not list the topics that it made");
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

}  // namespace glovebox::ingest
