// Asking the broker about topics. Each function throws Failure if no broker answers within ten seconds.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "ingest/kafka.h"

namespace glovebox::ingest {

// Each topic that the client may see, with its number of partitions.
std::map<std::string, int> list_topics(const KafkaClient& client);

// Also throws if there is no such topic.
int count_partitions(const KafkaClient& client, const std::string& name);

// How a topic of that kind is made.
struct TopicShape {
  int partitions = 1;
  Properties config;
};
TopicShape shape_of(Topic kind);

// It is no error if the topic exists.
void create_topic(const KafkaClient& client, Topic kind, const std::string& name);

std::vector<Topic> missing_topics(const KafkaSettings& settings);

// Creates those that are missing, and returns once they can be used. Existing topics are left as they are.
// `own_topics` are agents' topics of results, which are made if they can be.
void create_topics(const KafkaSettings& settings, std::span<const std::string> own_topics = {});

}  // namespace glovebox::ingest
