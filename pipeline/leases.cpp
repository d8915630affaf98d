#include "pipeline/leases.h"

#include "core/wakeup.h"

namespace glovebox::pipeline {
namespace {

using Clock = std::chrono::steady_clock;

// Most jobs end sooner than this, and cost no question at all.
constexpr std::chrono::milliseconds kAskEvery{125};

}  // namespace

Leases::Hold::Hold(Leases& leases, const Claim& claim) : leases_(leases) {
  const std::lock_guard lock(leases_.mutex_);
  entry_ = leases_.entries_.insert(leases_.entries_.end(), {claim});
}

Leases::Hold::~Hold() {
  const std::lock_guard lock(leases_.mutex_);
  leases_.entries_.erase(entry_);
}

Leases::Leases(ingest::Inbox& inbox, const Logger& log)
    : inbox_(inbox), log_(log), keeper_([this](const std::stop_token& stop) { keep(stop); }) {}

void Leases::keep(const std::stop_token& stop) {
  auto next_renewal = Clock::now();
  for (Wakeup timer; !stop.stop_requested(); timer.wait_for(kAskEvery, stop)) {
    const bool renewing = Clock::now() >= next_renewal;
    try {
      if (renewing) {
        next_renewal = Clock::now() + inbox_.lease() / 5;
        inbox_.renew(rows());
      }
      stop_the_unwanted();
    } catch (const Failure& error) {
      if (renewing) log_.warning("leases could not be renewed", {error});
    }
  }
}

void Leases::stop_the_unwanted() {
  std::vector<Entry> lasting;
  {
    const std::lock_guard lock(mutex_);
    for (const Entry& entry : entries_) {
      if (Clock::now() - entry.since >= kAskEvery && !entry.unwanted.stop_requested()) lasting.push_back(entry);
    }
  }
  if (lasting.empty()) return;
  std::vector<const Claim*> claims;
  claims.reserve(lasting.size());
  for (const Entry& entry : lasting) claims.push_back(&entry.claim);
  const auto wanted = inbox_.still_wanted(claims);
  for (Entry& entry : lasting) {
    if (!wanted.contains(&entry.claim)) entry.unwanted.request_stop();
  }
}

std::vector<std::int64_t> Leases::rows() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::int64_t> rows;
  rows.reserve(entries_.size());
  for (const Entry& entry : entries_) rows.push_back(entry.claim.row);
  return rows;
}

}  // namespace glovebox::pipeline
