#include "pipeline/dispatcher.h"

#include "executor/host_memory.h"

namespace glovebox::pipeline {
namespace {

constexpr std::chrono::milliseconds kSurveyEvery{200};
constexpr std::chrono::milliseconds kReclaimEvery{500};
// A job that has waited this long, on a worker this busy, is part of a backlog. Nothing is gained by hurrying it, and
// claims, commits and messages cost less in batches.
constexpr std::chrono::milliseconds kBacklogAge{100};
constexpr std::int64_t kBacklogJobs = 4;
constexpr std::chrono::milliseconds kRefillWithin{50};
constexpr std::int64_t kAgentsSurveyed = 256;
constexpr std::int64_t kHaltedAtOnce = 16;

ingest::Pace pace_of(const policy::Agent& agent) {
  return {agent.max_running, agent.max_per_minute, agent.burst.value_or((agent.max_per_minute.value_or(1) + 59) / 60)};
}

}  // namespace

Dispatcher::Dispatcher(Stages stages, const Pipeline& pipeline, std::function<void(bool more_follow)> on_finished)
    : stages_(stages),
      pipeline_(pipeline),
      on_finished_(std::move(on_finished)),
      leases_(stages.inbox, stages.log),
      scheduler_(pipeline.capacity()) {
  stages_.metrics.set(Level::kSlots, static_cast<double>(pipeline.capacity().jobs));
  for (std::int64_t i = 0; i < 2 * pipeline.capacity().jobs; ++i) {
    workers_.emplace_back([this](const std::stop_token& stop) { work_until(stop); });
  }
  tidier_ = std::jthread([this](const std::stop_token& stop) { tidy_until(stop); });
  claimer_ = std::jthread([this](const std::stop_token& stop) { claim_until(stop); });
}

Dispatcher::~Dispatcher() = default;

void Dispatcher::notice(std::span<const Receipt> receipts) {
  const std::lock_guard lock(mutex_);
  for (const Receipt& receipt : receipts) {
    if (!receipt.key || receipt.answer) continue;
    if (receipt.cancels) {
      tidier_wakeup_.call();
    } else {
      arrived_.insert(receipt.key->agent_id);
    }
  }
  if (!arrived_.empty()) claimer_wakeup_.call();
}

void Dispatcher::claim_until(const std::stop_token& stop) {
  bool failing = false;
  Clock::time_point next_survey;
  while (!stop.stop_requested()) {
    try {
      hear_news();
      if (Clock::now() >= next_survey) {
        survey();
        next_survey = Clock::now() + kSurveyEvery;
        if (std::exchange(failing, false)) stages_.log.info("claiming jobs again");
      }
      while (!stop.stop_requested() && fill_slots()) hear_news();
    } catch (const Failure& error) {
      if (!std::exchange(failing, true)) stages_.log.warning("no job can start until the database is back", {error});
    }
    busy_slots_ = scheduler_.running();
    stages_.metrics.set(Level::kBusySlots, static_cast<double>(busy_slots_));
    const auto pause = std::chrono::ceil<std::chrono::milliseconds>(scheduler_.shortest_rest(Clock::now()));
    claimer_wakeup_.wait_for(std::min(pause, kSurveyEvery), stop);
  }
}

void Dispatcher::hear_news() {
  const std::lock_guard lock(mutex_);
  for (const ingest::Need& need : std::exchange(ended_, {})) scheduler_.release(need);
  for (const std::string& agent_id : std::exchange(arrived_, {})) scheduler_.notice(agent_id);
}

// Very many agents are met a part at a time, so that a survey's cost has a bound.
void Dispatcher::survey() {
  const std::vector<std::string> agents = stages_.inbox.agents_after(surveyed_up_to_, kAgentsSurveyed);
  for (const std::string& agent_id : agents) scheduler_.notice(agent_id);
  surveyed_up_to_ = std::ssize(agents) == kAgentsSurveyed ? agents.back() : "";
  scheduler_.set_available_memory(executor::available_memory_mb());
}

// False once nobody is owed a turn. Agents that have no limits share one transaction.
bool Dispatcher::fill_slots() {
  const std::vector<ingest::Turn> turns = scheduler_.plan(Clock::now());
  const auto in_force = stages_.profiles.get();
  std::vector<ingest::Turn> unlimited;
  for (const ingest::Turn& turn : turns) {
    if (const ingest::Pace pace = pace_of(in_force->profiles.agent(turn.agent_id));
        pace.max_running || pace.max_per_minute) {
      claim([&](const auto& take) { return stages_.inbox.claim(turn, pace, take); }, turn.agent_id);
    } else {
      unlimited.push_back(turn);
    }
  }
  if (!unlimited.empty()) claim([&](const auto& take) { return stages_.inbox.claim(unlimited, take); });
  return !turns.empty();
}

void Dispatcher::claim(const std::function<ingest::Served(const ingest::Inbox::Take&)>& ask,
                       const std::string& paced_agent) {
  std::vector<ingest::Need> taken;
  ingest::Served served;
  try {
    served = ask([&](const ingest::Need& need) {
      if (!scheduler_.take(need, Clock::now())) return false;
      taken.push_back(need);
      return true;
    });
  } catch (const Failure&) {
    for (const ingest::Need& need : taken) scheduler_.release(need);
    throw;
  }
  if (served.paced) scheduler_.rest(paced_agent, Clock::now() + *served.paced);
  for (const std::string& agent_id : served.exhausted) scheduler_.exhausted(agent_id);
  const std::lock_guard lock(mutex_);
  for (ingest::Claimed& claimed : served.claims) {
    claimed.claim.unhurried = claimed.waited >= kBacklogAge && scheduler_.running() >= kBacklogJobs;
    queue_.emplace_back(leases_, std::move(claimed));
    queued_.notify_one();
  }
}

void Dispatcher::process(const Task& task, const std::function<void()>& on_executed) const {
  const RequestKey& key = task.claimed.claim.key;
  try {
    if (!pipeline_.process(task.claimed, {task.hold.unwanted(), on_executed})) {
      stages_.log.warning("the job has passed to another worker", {key});
    }
  } catch (const std::exception& error) {
    stages_.log.error("the job has no outcome yet, and will be claimed again", {key, error});
  }
  on_finished_(task.claimed.claim.unhurried && busy_slots_ >= kBacklogJobs);
}

void Dispatcher::work_until(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (queued_.wait(lock, stop, [this] { return !queue_.empty(); })) {
    std::list<Task> mine;
    mine.splice(mine.end(), queue_, queue_.begin());
    lock.unlock();
    const ingest::Claimed& claimed = mine.front().claimed;
    // In a backlog the slot is given back early, so that this outcome and the next starts share a commit.
    bool freed = false;
    process(mine.front(), [&] {
      freed = claimed.claim.unhurried;
      if (freed) free_slot(claimed);
    });
    if (!freed) free_slot(claimed);
    lock.lock();
    if (claimed.claim.workspace.empty()) continue;
    arrived_.insert(claimed.claim.key.agent_id);  // the next in that workspace may start
    claimer_wakeup_.call();
  }
}

void Dispatcher::free_slot(const ingest::Claimed& claimed) {
  const std::lock_guard lock(mutex_);
  ended_.push_back(claimed.need());
  const bool may_wait = claimed.claim.unhurried && std::ssize(ended_) < pipeline_.capacity().jobs / 2;
  claimer_wakeup_.call(may_wait ? kRefillWithin : std::chrono::milliseconds(0));
}

// The claimer reports an absent database.
void Dispatcher::tidy_until(const std::stop_token& stop) {
  for (Clock::time_point next_reclaim; !stop.stop_requested();) {
    std::list<Task> halted;
    try {
      if (Clock::now() >= next_reclaim) {
        stages_.inbox.reclaim(leases_.rows());
        next_reclaim = Clock::now() + kReclaimEvery;
      }
      for (auto& claimed : stages_.inbox.claim_halted(kHaltedAtOnce)) halted.emplace_back(leases_, std::move(claimed));
    } catch (const Failure& error) {
      stages_.log.debug("the inbox could not be tidied", {error});
    }
    for (const Task& task : halted) process(task);
    if (halted.empty()) tidier_wakeup_.wait_for(kSurveyEvery, stop);
  }
}

}  // namespace glovebox::pipeline
