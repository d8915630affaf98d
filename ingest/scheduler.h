// Whose turn it is on one worker. It does no input or output. docs/scheduling.md gives the rules.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/job_limits.h"

namespace glovebox::ingest {

struct Capacity {
  std::int64_t jobs = 1;
  std::int64_t memory_mb = kLargestLimit;
  std::int64_t max_attempts = 1;
};

// So many of an agent's oldest requests.
struct Turn {
  std::string agent_id;
  std::int64_t count = 0;
  bool operator==(const Turn&) const = default;
};

// What a request needs of a worker.
struct Need {
  std::string agent_id;
  std::int64_t memory_mb = 0;
  std::int64_t attempt = 1;
};

// For one thread.
class Scheduler {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Scheduler(Capacity capacity) : capacity_(capacity) {}

  // The agent may have requests waiting.
  void notice(const std::string& agent_id);
  void set_available_memory(std::int64_t megabytes) { available_mb_ = megabytes; }

  // Shares out the free slots. Each turn is then served with `take`, oldest request first.
  [[nodiscard]] std::vector<Turn> plan(Clock::time_point now) const;
  // Whether the request starts now. If it does, it counts until `release`.
  bool take(const Need& need, Clock::time_point now);
  void release(const Need& need);

  // The agent had no more requests.
  void exhausted(const std::string& agent_id);
  // Its limits let none start before that time, or before one of its jobs ends here.
  void rest(const std::string& agent_id, Clock::time_point until);

  // How long it is until some agent's rest ends, and at most a second.
  [[nodiscard]] Clock::duration shortest_rest(Clock::time_point now) const;

  [[nodiscard]] std::int64_t running() const { return running_; }

 private:
  struct Agent {
    bool waiting = false;
    std::int64_t running = 0;
    std::int64_t ticket = 0;  // its place in the round
    Clock::time_point rests_until;
    Clock::time_point passed_over_until;  // or until any job ends
  };

  // The request that has gone longest without fitting.
  struct Hungry {
    Need need;
    Clock::time_point since;
  };

  [[nodiscard]] std::int64_t memory_of(const Need& need) const;
  [[nodiscard]] bool is_suspect(const Need& need) const;
  [[nodiscard]] bool has_memory_for(const Need& need, const Agent& agent, Clock::time_point now) const;
  void forget_if_idle(const std::string& agent_id);

  Capacity capacity_;
  std::map<std::string, Agent> agents_;
  std::int64_t tickets_ = 0;
  std::int64_t running_ = 0;
  std::int64_t reserved_mb_ = 0;
  std::int64_t available_mb_ = kLargestLimit;
  bool suspect_running_ = false;
  std::optional<Hungry> hungry_;
};

}  // namespace glovebox::ingest
