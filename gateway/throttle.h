#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>

namespace glovebox::gateway {

// Bounds each caller's rate, and its calls in hand. Thread-safe.
class Throttle {
 public:
  // Counts as one call in hand while it lives. Throws Refusal if the caller is past a limit.
  class Pass {
   public:
    Pass(Throttle& throttle, std::string caller);
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass();

   private:
    Throttle& throttle_;
    std::string caller_;
  };

  // A quarter of a minute's calls may come at once.
  Throttle(std::int64_t per_minute, std::int64_t at_once) : per_minute_(per_minute), at_once_(at_once) {}

 private:
  struct Use {
    std::chrono::steady_clock::time_point paid_until;
    std::int64_t in_hand = 0;
  };

  std::int64_t per_minute_;
  std::int64_t at_once_;
  std::mutex mutex_;
  std::map<std::string, Use> uses_;  // only of callers who have a key
};

}  // namespace glovebox::gateway
