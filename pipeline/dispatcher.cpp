#include "pipeline/dispatcher.h"

namespace glovebox::pipeline {
namespace {

constexpr std::chrono::milliseconds kLookAgain{200};
constexpr std::chrono::seconds kExpireEvery{1};

}  // namespace

Dispatcher::Dispatcher(Stages stages, const Pipeline& pipeline, std::size_t slots, std::function<void()> on_finished)
    : stages_(stages),
      pipeline_(pipeline),
      slots_(slots),
      on_finished_(std::move(on_finished)),
      leases_(stages.inbox, stages.log) {
  for (std::size_t i = 0; i < slots; ++i) {
    workers_.emplace_back([this](const std::stop_token& stop) { work_until(stop); });
  }
  claimer_ = std::jthread([this](const std::stop_token& stop) { claim_until(stop); });
}

Dispatcher::~Dispatcher() = default;

void Dispatcher::claim_until(const std::stop_token& stop) {
  bool failing = false;
  std::chrono::steady_clock::time_point next_expiry;
  for (; !stop.stop_requested(); wakeup_.wait_for(kLookAgain, stop)) {
    const std::vector<std::int64_t> held = leases_.rows();
    if (held.size() >= slots_) continue;
    try {
      if (const auto now = std::chrono::steady_clock::now(); now >= next_expiry) {
        stages_.inbox.wake_expired();
        next_expiry = now + kExpireEvery;
      }
      for (ingest::Claimed& claimed : stages_.inbox.claim(slots_ - held.size(), held)) {
        const std::lock_guard lock(mutex_);
        queue_.emplace_back(leases_, std::move(claimed));
        queued_.notify_one();
      }
      if (std::exchange(failing, false)) stages_.log.info("claiming jobs again");
    } catch (const Failure& error) {
      if (!std::exchange(failing, true)) stages_.log.warning("no job can start until the database is back", {error});
    }
  }
}

void Dispatcher::work_until(const std::stop_token& stop) {
  while (true) {
    std::list<Task> mine;
    {
      std::unique_lock lock(mutex_);
      if (!queued_.wait(lock, stop, [this] { return !queue_.empty(); })) return;
      mine.splice(mine.end(), queue_, queue_.begin());
    }
    const ingest::Claimed& claimed = mine.front().claimed;
    try {
      if (!pipeline_.process(claimed)) stages_.log.warning("the job has passed to another worker", {claimed.claim.key});
    } catch (const std::exception& error) {
      stages_.log.error("the job has no outcome yet, and will be claimed again", {claimed.claim.key, error});
    }
    mine.clear();
    on_finished_();
    wake();
  }
}

}  // namespace glovebox::pipeline
