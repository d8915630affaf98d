#pragma once

#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "core/log.h"
#include "ingest/inbox.h"

namespace glovebox::pipeline {

// Renews the leases of the claims that this process is working on. Thread-safe.
class Leases {
 public:
  // Keeps one claim's lease while it lives.
  class Hold {
   public:
    Hold(Leases& leases, const Claim& claim);
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold();

   private:
    Leases& leases_;
    std::int64_t row_;
  };

  Leases(ingest::Inbox& inbox, const Logger& log);

  [[nodiscard]] std::vector<std::int64_t> rows() const;

 private:
  mutable std::mutex mutex_;
  std::multiset<std::int64_t> rows_;
  std::jthread renewer_;
};

}  // namespace glovebox::pipeline
