#include "ingest/scheduler.h"

#include <algorithm>
#include <tuple>

namespace glovebox::ingest {
namespace {

constexpr std::chrono::milliseconds kAskAgain{200};
constexpr std::chrono::seconds kLongestHunger{5};

// The last quarter is kept for agents that have nothing running, so that even a flood of slow jobs leaves them room.
std::int64_t open_part(std::int64_t whole, bool already_running) { return already_running ? whole - whole / 4 : whole; }

}  // namespace

void Scheduler::notice(const std::string& agent_id) {
  const auto [place, is_new] = agents_.try_emplace(agent_id);
  if (is_new) place->second.ticket = ++tickets_;
  place->second.waiting = true;
}

std::vector<Turn> Scheduler::plan(Clock::time_point now) const {
  struct Bid {
    std::int64_t running;
    std::int64_t ticket;
    const std::string* agent_id;
  };
  std::vector<Bid> bids;
  for (const auto& [id, agent] : agents_) {
    if (agent.waiting && now >= std::max(agent.rests_until, agent.passed_over_until)) {
      bids.push_back({agent.running, agent.ticket, &id});
    }
  }
  std::vector<Turn> turns;
  for (std::int64_t used = running_; !bids.empty(); ++used) {
    Bid& best = *std::ranges::min_element(bids, {}, [](const Bid& bid) { return std::tie(bid.running, bid.ticket); });
    if (used >= open_part(capacity_.jobs, best.running > 0)) break;
    ++best.running;
    const auto turn = std::ranges::find(turns, *best.agent_id, &Turn::agent_id);
    ++(turn == turns.end() ? turns.emplace_back(*best.agent_id) : *turn).count;
  }
  return turns;
}

// A request that could never fit is claimed only to be denied.
std::int64_t Scheduler::memory_of(const Need& need) const {
  return need.memory_mb > capacity_.memory_mb ? 0 : need.memory_mb;
}

// Jobs that shared a worker with one that kills workers are retried together. Their last attempts must not be.
bool Scheduler::is_suspect(const Need& need) const {
  return need.attempt > 1 && need.attempt == capacity_.max_attempts;
}

bool Scheduler::has_memory_for(const Need& need, const Agent& agent, Clock::time_point now) const {
  const bool must_leave_room =
      hungry_ && hungry_->need.agent_id != need.agent_id && now - hungry_->since >= kLongestHunger;
  const std::int64_t wanted = memory_of(need) + (must_leave_room ? hungry_->need.memory_mb : 0);
  return reserved_mb_ + wanted <= open_part(capacity_.memory_mb, agent.running > 0) &&
         (running_ == 0 || wanted <= available_mb_);
}

bool Scheduler::take(const Need& need, Clock::time_point now) {
  Agent& agent = agents_[need.agent_id];
  if (now < agent.passed_over_until) return false;
  const bool fits = has_memory_for(need, agent, now);
  if (!fits && !hungry_ && agent.running == 0) hungry_ = {need, now};
  if (!fits || (is_suspect(need) && suspect_running_)) {
    agent.passed_over_until = now + kAskAgain;
    return false;
  }
  if (hungry_ && hungry_->need.agent_id == need.agent_id) hungry_.reset();
  suspect_running_ = suspect_running_ || is_suspect(need);
  reserved_mb_ += memory_of(need);
  ++running_;
  ++agent.running;
  agent.ticket = ++tickets_;
  return true;
}

void Scheduler::release(const Need& need) {
  if (is_suspect(need)) suspect_running_ = false;
  reserved_mb_ -= memory_of(need);
  --running_;
  for (auto& [id, agent] : agents_) agent.passed_over_until = {};
  Agent& agent = agents_.at(need.agent_id);
  --agent.running;
  agent.rests_until = {};
  forget_if_idle(need.agent_id);
}

void Scheduler::exhausted(const std::string& agent_id) {
  if (hungry_ && hungry_->need.agent_id == agent_id) hungry_.reset();
  agents_[agent_id].waiting = false;
  forget_if_idle(agent_id);
}

void Scheduler::rest(const std::string& agent_id, Clock::time_point until) {
  if (hungry_ && hungry_->need.agent_id == agent_id) hungry_.reset();
  agents_[agent_id].rests_until = until;
}

Scheduler::Clock::duration Scheduler::shortest_rest(Clock::time_point now) const {
  Clock::duration shortest = std::chrono::seconds(1);
  for (const auto& [id, agent] : agents_) {
    if (agent.rests_until > now) shortest = std::min(shortest, agent.rests_until - now);
  }
  return shortest;
}

void Scheduler::forget_if_idle(const std::string& agent_id) {
  if (const Agent& agent = agents_.at(agent_id); !agent.waiting && agent.running == 0) agents_.erase(agent_id);
}

}  // namespace glovebox::ingest
