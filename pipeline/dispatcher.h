#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "core/wakeup.h"
#include "pipeline/leases.h"
#include "pipeline/pipeline.h"

namespace glovebox::pipeline {

// Claims requests from the inbox whenever a slot is free, and runs each on a thread of its own.
class Dispatcher {
 public:
  Dispatcher(Stages stages, const Pipeline& pipeline, std::size_t slots, std::function<void()> on_finished);
  // Claims no more, and waits for the jobs in hand.
  ~Dispatcher();

  // Says that the inbox has something new. Rows that other workers add are found by looking now and then.
  void wake() { wakeup_.call(); }

 private:
  struct Task {
    Task(Leases& leases, ingest::Claimed given) : claimed(std::move(given)), hold(leases, claimed.claim) {}
    ingest::Claimed claimed;
    Leases::Hold hold;
  };

  void claim_until(const std::stop_token& stop);
  void work_until(const std::stop_token& stop);

  Stages stages_;
  const Pipeline& pipeline_;
  std::size_t slots_;
  std::function<void()> on_finished_;
  Leases leases_;
  Wakeup wakeup_;
  std::mutex mutex_;
  std::condition_variable_any queued_;
  std::list<Task> queue_;
  std::vector<std::jthread> workers_;
  std::jthread claimer_;  // last, so that it stops first
};

}  // namespace glovebox::pipeline
