#pragma once

#include <chrono>
#include <map>
#include <string>

namespace glovebox::cli {

// Counts a batch's results on stderr: in one line that is redrawn if that is a terminal, and in a summary at the end.
class Progress {
 public:
  explicit Progress(bool shown);

  void expect(std::size_t total) { total_ = total; }
  void count(const std::string& status) { ++by_status_[status]; }
  void draw();
  // Before anything else is printed.
  void clear();
  void summarise();

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] std::string state() const;

  bool shown_;
  bool on_terminal_;
  bool drawn_ = false;
  std::size_t total_ = 0;
  std::map<std::string, std::size_t> by_status_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_draw_;
};

}  // namespace glovebox::cli
