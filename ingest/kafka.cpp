#include "ingest/kafka.h"

#include "core/error.h"
#include "ingest/handles.h"

namespace glovebox::ingest {
namespace {

const KafkaClient& client_of(const rd_kafka_t* handle) { return *static_cast<KafkaClient*>(rd_kafka_opaque(handle)); }

}  // namespace

KafkaClient::KafkaClient(const KafkaSettings& settings, Role role, const Properties& defaults,
                         const Properties& required, const std::function<void(rd_kafka_conf_s*)>& add_callbacks,
                         void* owner)
    : settings_(settings), owner_(owner) {
  const Properties common = {{"bootstrap.servers", settings.brokers},
                             {"client.id", "glovebox"},
                             {"log_level", "4"},
                             {"log.connection.close", "false"},
                             {"reconnect.backoff.max.ms", "2000"},
                             {"socket.keepalive.enable", "true"},
                             {"socket.nagle.disable", "true"}};
  Owned<rd_kafka_conf_t, rd_kafka_conf_destroy> conf(rd_kafka_conf_new());
  std::array<char, 512> error{};
  for (const Properties* layer : {&common, &defaults, &settings.properties, &required}) {
    for (const auto& [name, value] : *layer) {
      if (rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), error.data(), error.size()) != RD_KAFKA_CONF_OK) {
        throw Failure(fmt::format("Kafka property {}: {}", name, error.data()));
      }
    }
  }

  rd_kafka_conf_set_opaque(conf.get(), this);
  rd_kafka_conf_set_log_cb(conf.get(), [](const rd_kafka_t* handle, int, const char* facility, const char* text) {
    // One set of properties serves both roles, so a property meant for the other is no news.
    if (std::string_view(facility) != "CONFWARN") client_of(handle).notice(text);
  });
  if (add_callbacks) add_callbacks(conf.get());

  const rd_kafka_type_t type = role == Role::kProducer ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER;
  handle_ = rd_kafka_new(type, conf.get(), error.data(), error.size());
  if (handle_ == nullptr) throw Failure(fmt::format("cannot make a Kafka client: {}", error.data()));
  std::ignore = conf.release();  // the handle owns it now
}

KafkaClient::~KafkaClient() { rd_kafka_destroy_flags(handle_, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE); }

void KafkaClient::notice(std::string_view text) const {
  if (settings_.on_notice) settings_.on_notice(text);
  const std::lock_guard lock(mutex_);
  if (!text.ends_with("brokers are down")) last_notice_ = text;
}

std::string KafkaClient::last_notice() const {
  const std::lock_guard lock(mutex_);
  return last_notice_;
}

void* KafkaClient::owner_of(const rd_kafka_s* handle) { return client_of(handle).owner_; }

}  // namespace glovebox::ingest
