#include "ingest/lag.h"

#include <algorithm>
#include <span>

#include "core/error.h"
#include "ingest/handles.h"

namespace glovebox::ingest {
namespace {

constexpr int kAnswerMs = 2000;

void require(rd_kafka_resp_err_t error) {
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) throw Failure(fmt::format("Kafka: {}", rd_kafka_err2str(error)));
}

// The worker's other clients already report whatever goes wrong.
KafkaSettings silenced(KafkaSettings settings) {
  settings.on_notice = nullptr;
  return settings;
}

}  // namespace

LagProbe::LagProbe(const KafkaSettings& settings)
    : client_(silenced(settings), KafkaClient::Role::kConsumer, {},
              {{"group.id", settings.group}, {"enable.auto.commit", "false"}}) {
  rd_kafka_poll_set_consumer(client_.get());
}

std::int64_t LagProbe::measure() {
  rd_kafka_t* const handle = client_.get();
  while (OwnedMessage(rd_kafka_consumer_poll(handle, 0))) continue;  // errors would pile up

  const char* const name = client_.settings().topic(Topic::kRequests).c_str();
  const Owned<rd_kafka_topic_t, rd_kafka_topic_destroy> topic(rd_kafka_topic_new(handle, name, nullptr));
  const rd_kafka_metadata_t* answer = nullptr;
  require(rd_kafka_metadata(handle, 0, topic.get(), &answer, kAnswerMs));
  const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(answer);
  require(metadata->topic_cnt == 1 ? metadata->topics->err : RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC);

  const int count = metadata->topics->partition_cnt;
  const auto ask = [&](auto question, std::int64_t position) {
    const OwnedPartitions list(rd_kafka_topic_partition_list_new(count));
    for (int i = 0; i < count; ++i) rd_kafka_topic_partition_list_add(list.get(), name, i)->offset = position;
    require(question(handle, list.get(), kAnswerMs));
    std::map<std::int32_t, std::int64_t> offsets;
    for (const auto& each : std::span(list->elems, static_cast<std::size_t>(count)))
      offsets[each.partition] = each.offset;
    return offsets;
  };
  const auto committed = ask(rd_kafka_committed, RD_KAFKA_OFFSET_INVALID);
  const auto first = ask(rd_kafka_offsets_for_times, RD_KAFKA_OFFSET_BEGINNING);
  std::int64_t lag = 0;
  for (const auto& [partition, end] : ask(rd_kafka_offsets_for_times, RD_KAFKA_OFFSET_END)) {
    lag += std::max<std::int64_t>(end - std::max(committed.at(partition), first.at(partition)), 0);
  }
  return lag;
}

}  // namespace glovebox::ingest
