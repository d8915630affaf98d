// What a worker counts, for Prometheus. No label holds an id or a job's text. docs/operations.md lists the series.
#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "auditor/entries.h"
#include "auditor/summary.h"

namespace glovebox::pipeline {

enum class Step { kIntake, kQueue, kPolicy, kRecordStart, kExecute, kScrub, kRecordFinish, kPublish };
constexpr auto names_of(Step /*tag*/) {
  return names("intake", "queue", "policy", "record_start", "execute", "scrub", "record_finish", "publish");
}

enum class Level {
  kLag,
  kWaiting,
  kRunning,
  kHeld,
  kOldestWaiting,
  kUnpublished,
  kCheckpointAge,
  kSlots,
  kBusySlots,
  kIntakePaused,
  kDatabaseUp,
  kBrokerUp,
};

// Thread-safe.
class Metrics {
 public:
  using Clock = std::chrono::steady_clock;

  Metrics();
  ~Metrics();

  void observe(Step step, Clock::duration taken);
  void set(Level level, double value);
  [[nodiscard]] double get(Level level) const;
  void count(const auditor::Summary& outcome);
  void count(auditor::Cause rejected);
  void count_retry();

  [[nodiscard]] std::string exposition() const;

 private:
  struct Series;
  std::unique_ptr<Series> series_;
};

// Times steps that follow one another.
class Stopwatch {
 public:
  explicit Stopwatch(Metrics& metrics) : metrics_(metrics) {}

  void lap(Step ended) {
    const auto now = Metrics::Clock::now();
    metrics_.observe(ended, now - std::exchange(last_, now));
  }

 private:
  Metrics& metrics_;
  Metrics::Clock::time_point last_ = Metrics::Clock::now();
};

}  // namespace glovebox::pipeline
