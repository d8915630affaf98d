#include "ingest/consumer.h"

#include "core/error.h"
#include "ingest/handles.h"

namespace glovebox::ingest {
namespace {

constexpr int kSeekTimeoutMs = 5000;
constexpr std::size_t kBatchMessages = 256;
constexpr std::size_t kBatchBytes = 8 << 20;

Properties default_properties() {
  return {{"auto.commit.interval.ms", "500"},      {"session.timeout.ms", "10000"}, {"heartbeat.interval.ms", "1000"},
          {"queued.max.messages.kbytes", "16384"}, {"fetch.wait.max.ms", "100"},    {"fetch.error.backoff.ms", "100"}};
}

Properties required_properties(const KafkaSettings& settings) {
  return {{"group.id", settings.group},
          {"auto.offset.reset", "earliest"},
          {"enable.auto.commit", "true"},
          {"enable.auto.offset.store", "false"},
          // Eager: the cooperative protocol can lose an assignment or hang in librdkafka 2.0.
          {"partition.assignment.strategy", "range"}};
}

}  // namespace

struct RequestConsumer::Callbacks {
  // A partition is paused exactly while it is ours and our pause covers it. librdkafka would otherwise keep the pause
  // across assignments, and resuming a partition that is not paused can rewind it.
  static void rebalance(rd_kafka_t* handle, rd_kafka_resp_err_t event, rd_kafka_topic_partition_list_t* partitions,
                        void* /*opaque*/) {
    auto& consumer = *static_cast<RequestConsumer*>(KafkaClient::owner_of(handle));
    consumer.skipped_.clear();
    if (event == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS) {
      rd_kafka_assign(handle, partitions);
      consumer.move_pause(*partitions, {}, consumer.pause_);
    } else {
      consumer.move_pause(*partitions, consumer.pause_, {});
      rd_kafka_assign(handle, nullptr);
    }
  }
};

RequestConsumer::RequestConsumer(const KafkaSettings& settings)
    : client_(
          settings, KafkaClient::Role::kConsumer, default_properties(), required_properties(settings),
          [](rd_kafka_conf_t* conf) { rd_kafka_conf_set_rebalance_cb(conf, Callbacks::rebalance); }, this) {
  rd_kafka_poll_set_consumer(client_.get());
  const OwnedPartitions topics(rd_kafka_topic_partition_list_new(1));
  rd_kafka_topic_partition_list_add(topics.get(), settings.topic(Topic::kRequests).c_str(), RD_KAFKA_PARTITION_UA);
  if (const auto error = rd_kafka_subscribe(client_.get(), topics.get())) {
    throw Failure(fmt::format("cannot subscribe to {}: {}", settings.topic(Topic::kRequests), rd_kafka_err2str(error)));
  }
}

RequestConsumer::~RequestConsumer() { rd_kafka_consumer_close(client_.get()); }

void RequestConsumer::poll(std::vector<Incoming>& batch, std::chrono::milliseconds longest) {
  std::size_t bytes = 0;
  for (std::size_t count = 0; count < kBatchMessages && bytes < kBatchBytes; ++count) {
    const OwnedMessage message(
        rd_kafka_consumer_poll(client_.get(), count == 0 ? static_cast<int>(longest.count()) : 0));
    if (!message) return;
    if (message->err == RD_KAFKA_RESP_ERR__FATAL) {
      throw Failure(fmt::format("the Kafka consumer failed: {}", rd_kafka_message_errstr(message.get())));
    }
    if (message->err == RD_KAFKA_RESP_ERR__BAD_COMPRESSION && message->rkt != nullptr) {
      batch.push_back(skip_unreadable(*message));
    } else if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
      client_.notice(rd_kafka_message_errstr(message.get()));
    } else {
      const std::string_view kept = payload_of(*message).substr(0, kMaxMessageBytes + 1);
      bytes += kept.size();
      batch.push_back({std::string(kept),
                       Origin{rd_kafka_topic_name(message->rkt), message->partition, message->offset},
                       message->len - kept.size(), false, header_of(*message, "signature"),
                       header_of(*message, "traceparent").value_or("")});
    }
  }
}

// librdkafka would fetch the batch again for ever. The error names only the batch's first offset, so we step over one
// offset each time that it comes, until we are past the batch.
Incoming RequestConsumer::skip_unreadable(const rd_kafka_message_t& error) {
  const auto last = skipped_.find(error.partition);
  const std::int64_t offset = last == skipped_.end() ? error.offset : std::max(error.offset, last->second + 1);
  if (const auto failure = rd_kafka_seek(error.rkt, error.partition, offset + 1, kSeekTimeoutMs)) {
    client_.notice(rd_kafka_err2str(failure));
  } else {
    skipped_[error.partition] = offset;
  }
  return {.origin = Origin{rd_kafka_topic_name(error.rkt), error.partition, offset}, .unreadable = true};
}

// Storing fails for a partition that has gone to another worker. That worker reads the messages again, as repeats.
void RequestConsumer::settle(std::span<const Incoming> batch) {
  std::map<std::int64_t, std::int64_t> next_offsets;
  for (const Incoming& message : batch) next_offsets[message.origin->partition] = message.origin->offset + 1;
  const OwnedPartitions offsets(rd_kafka_topic_partition_list_new(static_cast<int>(next_offsets.size())));
  const char* const topic = client_.settings().topic(Topic::kRequests).c_str();
  for (const auto& [partition, offset] : next_offsets) {
    rd_kafka_topic_partition_list_add(offsets.get(), topic, static_cast<std::int32_t>(partition))->offset = offset;
  }
  rd_kafka_offsets_store(client_.get(), offsets.get());
}

void RequestConsumer::move_pause(const rd_kafka_topic_partition_list_t& partitions, const Pause& from,
                                 const Pause& to) {
  for (const auto& each : std::span(partitions.elems, static_cast<std::size_t>(partitions.cnt))) {
    if (from.covers(each.partition) == to.covers(each.partition)) continue;
    const OwnedPartitions one(rd_kafka_topic_partition_list_new(1));
    rd_kafka_topic_partition_list_add(one.get(), each.topic, each.partition);
    (to.covers(each.partition) ? rd_kafka_pause_partitions : rd_kafka_resume_partitions)(client_.get(), one.get());
  }
}

void RequestConsumer::set_pause(Pause pause) {
  rd_kafka_topic_partition_list_t* assigned = nullptr;
  if (pause == pause_ || rd_kafka_assignment(client_.get(), &assigned) != RD_KAFKA_RESP_ERR_NO_ERROR) return;
  const OwnedPartitions partitions(assigned);
  move_pause(*partitions, pause_, pause);
  pause_ = std::move(pause);
}

}  // namespace glovebox::ingest
