// What one inspection may spend. Time is processor time, so that a busy host does not make code look suspicious.
#pragma once

#include <chrono>
#include <cstddef>
#include <ctime>

namespace glovebox::policy::reading {

inline constexpr std::size_t kMaxScriptBytes = 2 << 20;
inline constexpr std::size_t kMaxDepth = 400;  // of syntax, summed over scripts inside scripts
inline constexpr std::size_t kMaxLayers = 12;  // scripts inside scripts

inline std::chrono::nanoseconds thread_time() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

// Belongs to the thread that made it.
class Budget {
 public:
  [[nodiscard]] std::chrono::nanoseconds time_left() const { return deadline_ - thread_time(); }
  void charge_time(std::chrono::nanoseconds spent_elsewhere) { deadline_ -= spent_elsewhere; }

  // Counts one step that copies or scans `bytes`. False once the budget is spent.
  bool charge(std::size_t bytes) {
    bytes_ += bytes;
    work_ += bytes + kStepWork;
    if (work_ > kWorkPerClockReading) {
      work_ = 0;
      spent_ = spent_ || bytes_ > kMaxBytes || time_left().count() < 0;
    }
    return !spent_;
  }

  [[nodiscard]] bool spent() const { return spent_; }

 private:
  static constexpr std::size_t kMaxBytes = 256 << 20;
  static constexpr std::size_t kStepWork = 256;
  static constexpr std::size_t kWorkPerClockReading = 128 << 10;

  std::chrono::nanoseconds deadline_ = thread_time() + std::chrono::seconds(2);
  std::size_t bytes_ = 0;
  std::size_t work_ = 0;
  bool spent_ = false;
};

}  // namespace glovebox::policy::reading
