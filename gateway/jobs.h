// The gateway's jobs: sending them, and finding out what became of them.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "gateway/gateway.h"
#include "ingest/producer.h"
#include "store/group_commit.h"

namespace glovebox::gateway {

struct JobState {
  enum class Kind { kUnknown, kPending, kHeld, kFinal, kRefused, kConflict };

  Kind kind = Kind::kUnknown;
  Scrubbed result;  // of one that is held, final or refused
};

// Thread-safe. Throws store::Unavailable while the database or the broker is away.
class Jobs {
 public:
  Jobs(const Services& services, std::stop_token stop);

  // Returns once Kafka has the message. `api_key_id` is empty for a cancellation.
  void send(const RequestKey& key, std::string message, const std::string& api_key_id, std::string traceparent);

  // Returns once the job is no longer pending, or with `until_final` no longer held, or at the end of `longest`. Given
  // a request's canonical `content`, a job with other content is a conflict.
  JobState await(const RequestKey& key, std::chrono::seconds longest, bool until_final = false,
                 std::string_view content = {});

 private:
  struct Parcel {
    const RequestKey& key;
    const std::string& api_key_id;
    ingest::RawRequest request;
    ingest::Delivery delivery;
  };

  void send_all(std::span<Parcel* const> parcels);
  JobState look_up(store::Transaction& transaction, const RequestKey& key, std::string_view content) const;

  const Services& services_;
  std::stop_token stop_;
  ingest::Producer producer_;
  store::GroupCommit<Parcel> group_;
};

}  // namespace glovebox::gateway
