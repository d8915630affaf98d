#include "ingest/reader.h"

#include "core/error.h"
#include "ingest/handles.h"
#include "ingest/topics.h"

namespace glovebox::ingest {
namespace {

constexpr std::int64_t kRecent = 64;
constexpr int kTimeoutMs = 10'000;

}  // namespace

// librdkafka wants a group id even for a consumer that never joins the group or commits to it.
TopicReader::TopicReader(const KafkaSettings& settings, const std::string& name, From from)
    : client_(settings, KafkaClient::Role::kConsumer, {{"fetch.wait.max.ms", "100"}, {"fetch.error.backoff.ms", "100"}},
              {{"group.id", settings.group + "-reader"},
               {"enable.auto.commit", "false"},
               {"enable.partition.eof", "true"},
               {"auto.offset.reset", "earliest"}}) {
  rd_kafka_poll_set_consumer(client_.get());
  const int count = count_partitions(client_, name);

  const OwnedPartitions partitions(rd_kafka_topic_partition_list_new(count));
  for (std::int32_t partition = 0; partition < count; ++partition) {
    std::int64_t low = 0;
    std::int64_t high = 0;
    if (const auto error =
            rd_kafka_query_watermark_offsets(client_.get(), name.c_str(), partition, &low, &high, kTimeoutMs)) {
      throw Failure(fmt::format("cannot read the offsets of {}: {}", name, rd_kafka_err2str(error)));
    }
    const std::int64_t start =
        from == From::kStart ? low : std::max(low, from == From::kRecent ? high - kRecent : high);
    rd_kafka_topic_partition_list_add(partitions.get(), name.c_str(), partition)->offset = start;
    if (start < high) unread_until_[partition] = high;
  }
  if (const auto error = rd_kafka_assign(client_.get(), partitions.get())) {
    throw Failure(fmt::format("cannot read {}: {}", name, rd_kafka_err2str(error)));
  }
}

std::optional<Published> TopicReader::next(std::chrono::milliseconds longest) {
  const OwnedMessage message(rd_kafka_consumer_poll(client_.get(), static_cast<int>(longest.count())));
  if (!message) return std::nullopt;
  if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
    unread_until_.erase(message->partition);
    return std::nullopt;
  }
  if (message->err == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED || message->err == RD_KAFKA_RESP_ERR__FATAL) {
    throw Failure(fmt::format("cannot read from Kafka: {}", rd_kafka_message_errstr(message.get())));
  }
  if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
    client_.notice(rd_kafka_message_errstr(message.get()));
    return std::nullopt;
  }
  const auto unread = unread_until_.find(message->partition);
  if (unread != unread_until_.end() && message->offset + 1 >= unread->second) unread_until_.erase(unread);
  const auto header = [&](const char* name) { return header_of(*message, name).value_or(""); };
  return Published{std::string(payload_of(*message)), {header("agent_id"), header("id")}, header("answers")};
}

}  // namespace glovebox::ingest
