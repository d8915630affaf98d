#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace glovebox {

// Lets one thread sleep until another has work for it. A call that comes early is remembered.
class Wakeup {
 public:
  void call() {
    const std::lock_guard lock(mutex_);
    called_ = true;
    changed_.notify_all();
  }

  void wait_for(std::chrono::milliseconds longest, const std::stop_token& stop = {}) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, longest, [this] { return called_; });
    called_ = false;
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool called_ = false;
};

}  // namespace glovebox
