// A command's way to the workers and back, through Kafka.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "cli/credentials.h"
#include "ingest/producer.h"
#include "ingest/reader.h"
#include "policy/profiles.h"

namespace glovebox::cli {

// For one thread. Throws Failure if the broker or a topic cannot be reached.
class Courier {
 public:
  // With `listens`, each agent's results topic is being read before its first message goes, so no result is missed.
  Courier(const Settings& settings, bool listens);

  // Signs them first, if a key is set.
  ingest::Deliveries send(std::span<ingest::RawRequest> requests);

  // The next result of any agent on those topics. It waits for a tenth of a second at most.
  std::optional<ingest::Published> next();

 private:
  void listen_for(const std::string& agent_id);

  Credentials credentials_;
  ingest::KafkaSettings kafka_;
  std::optional<policy::Profiles> profiles_;  // only if it listens
  ingest::Producer producer_;
  std::map<std::string, ingest::TopicReader> readers_;
};

// Whether a refusal can be of the message that was delivered there. It may instead be of a forger's.
bool may_answer(const ingest::Published& refusal, const Origin& sent);

}  // namespace glovebox::cli
