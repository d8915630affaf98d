#include "cli/courier.h"

#include "cli/services.h"

namespace glovebox::cli {

Courier::Courier(const Settings& settings, bool listens)
    : credentials_(settings), kafka_(kafka_settings(settings)), producer_(kafka_) {
  if (listens) profiles_ = or_throw(policy::load_profiles(settings.config));
  producer_.require_topic(Topic::kRequests);
}

void Courier::listen_for(const std::string& agent_id) {
  const std::string& own = profiles_->agent(agent_id).results_topic;
  const std::string& topic = own.empty() ? kafka_.topic(Topic::kResults) : own;
  readers_.try_emplace(topic, kafka_, topic, ingest::TopicReader::From::kNow);
}

ingest::Deliveries Courier::send(std::span<ingest::RawRequest> requests) {
  for (ingest::RawRequest& request : requests) {
    if (profiles_ && !request.agent_id.empty()) listen_for(request.agent_id);
    request.signature = credentials_.sign(request.bytes);
  }
  return producer_.submit(requests);
}

std::optional<ingest::Published> Courier::next() {
  for (const std::chrono::milliseconds wait : {std::chrono::milliseconds(0), std::chrono::milliseconds(100)}) {
    for (auto& [topic, reader] : readers_) {
      if (auto result = reader.next(wait / std::ssize(readers_))) return result;
    }
  }
  return std::nullopt;
}

// The broker gives no offset for a message that it had already.
bool may_answer(const ingest::Published& refusal, const Origin& sent) {
  return sent.offset < 0 || refusal.answers == fmt::format("{}:{}", sent.partition, sent.offset);
}

}  // namespace glovebox::cli
