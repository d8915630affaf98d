// Asking the broker about topics. Each function throws Failure if no broker answers within ten seconds.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ingest/kafka.h"

namespace glovebox::ingest {

// Each topic that the client may see, with its number of partitions.
std::map<std::string, int> list_topics(const KafkaClient& client);

// Also throws if there is no such topic.
int count_partitions(const KafkaClient& client, Topic topic);

std::vector<Topic> missing_topics(const KafkaSettings& settings);

// Creates those that are missing, and returns once they can be used. Existing topics are left as they are.
void create_topics(const KafkaSettings& settings);

}  // namespace glovebox::ingest
