#include "ingest/producer.h"

#include "ingest/handles.h"
#include "ingest/topics.h"

namespace glovebox::ingest {
namespace {

constexpr int kTimeoutMs = 10'000;
constexpr std::chrono::seconds kLookAgain{5};

void on_delivery(rd_kafka_t* /*handle*/, const rd_kafka_message_t* message, void* /*opaque*/) {
  auto& delivery = *static_cast<Delivery*>(message->_private);
  const char* const topic = rd_kafka_topic_name(message->rkt);
  if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
    delivery = Origin{topic, message->partition, message->offset};
  } else {
    delivery = fail("{}: {}", topic, rd_kafka_err2str(message->err));
  }
}

}  // namespace

Producer::Producer(KafkaSettings settings) : settings_(std::move(settings)) { connect(); }

void Producer::connect() {
  // The partitioner is the Java client's, so that every client finds an agent's messages in the same partition.
  const Properties defaults = {{"partitioner", "murmur2_random"}, {"message.max.bytes", "1048576"}};
  const Properties required = {
      {"enable.idempotence", "true"}, {"acks", "all"}, {"message.timeout.ms", std::to_string(kTimeoutMs)}};
  client_.emplace(settings_, KafkaClient::Role::kProducer, defaults, required,
                  [](rd_kafka_conf_t* conf) { rd_kafka_conf_set_dr_msg_cb(conf, on_delivery); });
}

void Producer::require_topic(Topic topic) const { count_partitions(*client_, settings_.topic(topic)); }

// A message for a missing topic would wait out its time, and keep all others in its batch waiting too.
Expected<void> Producer::prepare(const std::string& own_topic) {
  const auto [place, is_new] = own_topics_.try_emplace(own_topic);
  auto& [usable, look_again] = place->second;
  if (!is_new && (usable || std::chrono::steady_clock::now() < look_again)) return usable;
  try {
    if (!list_topics(*client_).contains(own_topic)) create_topic(*client_, Topic::kResults, own_topic);
    count_partitions(*client_, own_topic);
    usable = {};
  } catch (const Failure& error) {
    usable = fail("{}", error.what());
    look_again = std::chrono::steady_clock::now() + kLookAgain;
  }
  return usable;
}

void Producer::enqueue(const std::string& topic, std::string_view key, const Headers& headers, std::string_view value,
                       Delivery& delivery) {
  std::vector<rd_kafka_vu_t> parts = {
      {.vtype = RD_KAFKA_VTYPE_TOPIC, .u = {.cstr = topic.c_str()}},
      {.vtype = RD_KAFKA_VTYPE_MSGFLAGS, .u = {.i = RD_KAFKA_MSG_F_COPY}},
      {.vtype = RD_KAFKA_VTYPE_VALUE, .u = {.mem = {const_cast<char*>(value.data()), value.size()}}},
      {.vtype = RD_KAFKA_VTYPE_OPAQUE, .u = {.ptr = &delivery}}};
  if (!key.empty()) {
    parts.push_back({.vtype = RD_KAFKA_VTYPE_KEY, .u = {.mem = {const_cast<char*>(key.data()), key.size()}}});
  }
  for (const auto& [name, text] : headers) {
    parts.push_back({.vtype = RD_KAFKA_VTYPE_HEADER,
                     .u = {.header = {name.c_str(), text.data(), static_cast<ssize_t>(text.size())}}});
  }
  const Owned<rd_kafka_error_t, rd_kafka_error_destroy> error(
      rd_kafka_produceva(client_->get(), parts.data(), parts.size()));
  delivery = fail("{}: {}", topic, error ? rd_kafka_error_string(error.get()) : "the broker did not answer in time");
}

// Starting afresh drops whatever is still in flight, so no report can arrive for a delivery that is gone.
void Producer::await_deliveries() {
  const bool answered = rd_kafka_flush(client_->get(), kTimeoutMs) == RD_KAFKA_RESP_ERR_NO_ERROR;
  if (!answered || rd_kafka_fatal_error(client_->get(), nullptr, 0) != RD_KAFKA_RESP_ERR_NO_ERROR) connect();
}

Deliveries Producer::publish(std::span<const Outgoing> messages) {
  Deliveries deliveries(messages.size());
  for (std::size_t i = 0; i < messages.size(); ++i) {
    const auto& [topic, key, headers, value, own_topic] = messages[i];
    if (const auto ready = own_topic.empty() ? Expected<void>() : prepare(own_topic); !ready) {
      deliveries[i] = pass_on(ready);
    } else {
      enqueue(own_topic.empty() ? settings_.topic(topic) : own_topic, key, headers, value.bytes(), deliveries[i]);
    }
  }
  await_deliveries();
  for (std::size_t i = 0; i < messages.size(); ++i) {
    const auto own = deliveries[i] ? own_topics_.end() : own_topics_.find(messages[i].own_topic);
    if (own != own_topics_.end()) own->second.usable = pass_on(deliveries[i]);
  }
  return deliveries;
}

Deliveries Producer::submit(std::span<const RawRequest> requests) {
  Deliveries deliveries(requests.size());
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const auto& [agent_id, bytes, signature, traceparent] = requests[i];
    Headers headers;
    if (signature) headers.emplace_back("signature", *signature);
    if (!traceparent.empty()) headers.emplace_back("traceparent", traceparent);
    enqueue(settings_.topic(Topic::kRequests), agent_id, headers, bytes, deliveries[i]);
  }
  await_deliveries();
  return deliveries;
}

}  // namespace glovebox::ingest
