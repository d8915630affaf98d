#pragma once

#include <chrono>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "core/log.h"
#include "ingest/inbox.h"

namespace glovebox::pipeline {

// Renews the leases of the claims that this process is working on, and notices those that are no longer wanted.
// Thread-safe.
class Leases {
  struct Entry {
    Claim claim;
    std::chrono::steady_clock::time_point since = std::chrono::steady_clock::now();
    std::stop_source unwanted;
  };

 public:
  // Keeps one claim's lease while it lives.
  class Hold {
   public:
    Hold(Leases& leases, const Claim& claim);
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold();

    // Stopped once the job is cancelled, or the claim has passed to another worker.
    [[nodiscard]] std::stop_token unwanted() const { return entry_->unwanted.get_token(); }

   private:
    Leases& leases_;
    std::list<Entry>::iterator entry_;
  };

  Leases(ingest::Inbox& inbox, const Logger& log);

  [[nodiscard]] std::vector<std::int64_t> rows() const;

 private:
  void keep(const std::stop_token& stop);
  void stop_the_unwanted();

  ingest::Inbox& inbox_;
  const Logger& log_;
  mutable std::mutex mutex_;
  std::list<Entry> entries_;
  std::jthread keeper_;
};

}  // namespace glovebox::pipeline
