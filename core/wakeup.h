#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace glovebox {

// Lets one thread sleep until another has work for it. A call that comes early is remembered.
class Wakeup {
 public:
  using Clock = std::chrono::steady_clock;

  // With `within`, work that comes meanwhile is met by the same waking.
  void call(std::chrono::milliseconds within = {}) {
    const auto due = Clock::now() + within;
    const std::lock_guard lock(mutex_);
    if (due >= due_) return;
    due_ = due;
    changed_.notify_all();
  }

  void wait_for(std::chrono::milliseconds longest, const std::stop_token& stop = {}) {
    const auto latest = Clock::now() + longest;
    std::unique_lock lock(mutex_);
    for (bool sooner = true; sooner && !stop.stop_requested();) {
      const auto until = std::min(due_, latest);
      sooner = changed_.wait_until(lock, stop, until, [&] { return due_ < until; });
    }
    due_ = Clock::time_point::max();
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  Clock::time_point due_ = Clock::time_point::max();
};

}  // namespace glovebox
