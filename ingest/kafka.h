// What every Kafka client here shares: settings, and the ownership of librdkafka's handles.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "core/message.h"

struct rd_kafka_s;
struct rd_kafka_conf_s;

namespace glovebox::ingest {

using Properties = std::map<std::string, std::string>;

struct KafkaSettings {
  std::string brokers;
  std::string group;
  std::array<std::string, kNames<Topic>.size()> topics;
  Properties properties;                                 // the operator's, for librdkafka
  std::function<void(std::string_view text)> on_notice;  // librdkafka's warnings, raw, from any thread

  [[nodiscard]] const std::string& topic(Topic which) const { return topics.at(static_cast<std::size_t>(which)); }
};

// One librdkafka handle. Its owner may not move while callbacks point at it.
class KafkaClient {
 public:
  enum class Role { kProducer, kConsumer };

  // `defaults` yield to the operator's properties and `required` do not. Throws Failure for a bad property.
  KafkaClient(const KafkaSettings& settings, Role role, const Properties& defaults, const Properties& required,
              const std::function<void(rd_kafka_conf_s*)>& add_callbacks = {}, void* owner = nullptr);
  KafkaClient(const KafkaClient&) = delete;
  KafkaClient& operator=(const KafkaClient&) = delete;
  ~KafkaClient();

  [[nodiscard]] rd_kafka_s* get() const { return handle_; }
  [[nodiscard]] const KafkaSettings& settings() const { return settings_; }
  void notice(std::string_view text) const;
  // Raw. It often has the cause, such as a certificate or a password, where an error code says only that a call failed.
  [[nodiscard]] std::string last_notice() const;

  // The `owner` of the client that a callback was given.
  static void* owner_of(const rd_kafka_s* handle);

 private:
  KafkaSettings settings_;
  void* owner_;
  mutable std::mutex mutex_;
  mutable std::string last_notice_;
  rd_kafka_s* handle_ = nullptr;
};

}  // namespace glovebox::ingest
