#pragma once

#include "cli/local/kafka_jars.h"
#include "cli/local/service.h"

namespace glovebox::cli::local {

// One Apache Kafka node, both broker and controller, in HOME/kafka.
class Kafka : public Service {
 public:
  explicit Kafka(Home& home);

  // Empty until the node has been started once.
  static std::string brokers(const State& state);

 private:
  Command prepare() override;
  bool answers() override;
  [[nodiscard]] bool may_pass(std::string_view log) const override;

  void configure(const std::filesystem::path& folder, const KafkaJars& jars);

  std::filesystem::path folder_;
};

}  // namespace glovebox::cli::local
