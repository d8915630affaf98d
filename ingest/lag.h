#pragma once

#include "ingest/kafka.h"

namespace glovebox::ingest {

// Asks the broker how far the workers' group is behind, without joining it. For one thread.
class LagProbe {
 public:
  explicit LagProbe(const KafkaSettings& settings);

  // The requests that no worker has taken in yet. Throws Failure if the broker does not answer within a few seconds.
  std::int64_t measure();

 private:
  KafkaClient client_;
};

}  // namespace glovebox::ingest
