#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/local/service.h"

namespace glovebox::cli::local {

struct KafkaJars {
  std::filesystem::path folder;
  std::vector<std::string> names;
};

// The broker's jars, each checked against its built-in checksum. Maven fetches them if the cache, which homes may
// share, lacks them or holds a damaged copy. Its output goes to `log`.
KafkaJars fetch_kafka_jars(const Home& home, const std::filesystem::path& log);

}  // namespace glovebox::cli::local
