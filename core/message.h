// What crosses between the broker, the inbox and the auditor.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/names.h"
#include "core/request.h"
#include "core/scrubbed.h"
#include "core/sender.h"

namespace glovebox {

// The largest message, in either direction. With its key and headers it fits a broker's default limit.
inline constexpr std::size_t kMaxMessageBytes = 1'000'000;

enum class Topic { kRequests, kResults, kAlerts, kDeadLetters, kCheckpoints };
constexpr auto names_of(Topic /*tag*/) { return names("requests", "results", "alerts", "dead-letters", "checkpoints"); }

// Where in Kafka a message stood.
struct Origin {
  std::string topic;
  std::int64_t partition = 0;
  std::int64_t offset = 0;
};

// A raw message. One that `glovebox run` read has no origin, and its result is not published.
struct Incoming {
  std::string bytes;  // of an oversized message, only enough to show that it is
  std::optional<Origin> origin;
  std::size_t bytes_left_out = 0;
  bool unreadable = false;               // its batch could not be decompressed
  std::optional<std::string> signature;  // never stored, since it would let the raw bytes be guessed offline
  std::string traceparent;
};

// The key and headers hold only ids and our own words.
struct Outgoing {
  Topic topic = Topic::kResults;
  std::string key;
  std::vector<std::pair<std::string, std::string>> headers;
  Scrubbed value;
  std::string own_topic;  // if not empty, its agent's, which takes the place of the shared one
};

// One worker's right to run one request. A later claim on the same row voids it.
struct Claim {
  std::int64_t row = 0;
  std::int64_t attempt = 0;  // from 1
  RequestKey key;
  std::string request_digest;
  std::optional<Origin> origin;
  Sender sender;
  std::string traceparent;  // well-formed and free of secrets, or empty
  bool unhurried = false;   // it is part of a backlog, so its records and result may wait a moment to share a batch
  std::string workspace;    // its name, or empty
};

}  // namespace glovebox
