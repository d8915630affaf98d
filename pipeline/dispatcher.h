#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "core/wakeup.h"
#include "pipeline/intake.h"
#include "pipeline/leases.h"

namespace glovebox::pipeline {

// Claims requests from the inbox in the scheduler's order, and runs each on a thread of its own. Those that are not to
// run need no slot: one more thread gives them their outcomes.
class Dispatcher {
 public:
  Dispatcher(Stages stages, const Pipeline& pipeline, std::function<void(bool more_follow)> on_finished);
  // Claims no more, and waits for the jobs in hand.
  ~Dispatcher();

  // Tells of what this worker has taken in. Rows that other workers add are found by looking now and then.
  void notice(std::span<const Receipt> receipts);
  void stop_claiming() { claimer_.request_stop(); }

 private:
  using Clock = ingest::Scheduler::Clock;

  struct Task {
    Task(Leases& leases, ingest::Claimed given) : claimed(std::move(given)), hold(leases, claimed.claim) {}
    ingest::Claimed claimed;
    Leases::Hold hold;
  };

  void claim_until(const std::stop_token& stop);
  void hear_news();
  void survey();
  bool fill_slots();
  void claim(const std::function<ingest::Served(const ingest::Inbox::Take&)>& ask, const std::string& paced_agent = "");
  void work_until(const std::stop_token& stop);
  void tidy_until(const std::stop_token& stop);
  void process(const Task& task, const std::function<void()>& on_executed = {}) const;
  void free_slot(const ingest::Claimed& claimed);

  Stages stages_;
  const Pipeline& pipeline_;
  std::function<void(bool more_follow)> on_finished_;
  Leases leases_;

  // The claimer's alone.
  ingest::Scheduler scheduler_;
  std::string surveyed_up_to_;

  std::atomic<std::int64_t> busy_slots_ = 0;
  Wakeup claimer_wakeup_;
  Wakeup tidier_wakeup_;
  std::mutex mutex_;
  std::condition_variable_any queued_;
  std::list<Task> queue_;
  std::set<std::string> arrived_;
  std::vector<ingest::Need> ended_;
  std::vector<std::jthread> workers_;
  std::jthread tidier_;
  std::jthread claimer_;  // last, so that it stops first
};

}  // namespace glovebox::pipeline
