#include "pipeline/feeder.h"

#include <algorithm>
#include <future>

namespace glovebox::pipeline {
namespace {

using namespace std::chrono_literals;

// Even a full inbox takes requests from a partition that has fewer than this in it, so a flood blocks only its own.
constexpr std::int64_t kPartitionShare = 64;

}  // namespace

std::vector<Receipt> Feeder::step() {
  consumer_.poll(waiting_, 100ms);
  if (waiting_.empty()) return {};
  auto stored = std::async(std::launch::async, [this] { return store(); });
  std::vector<Incoming> meanwhile;
  while (stored.wait_for(1s) != std::future_status::ready) {
    if (stages_.metrics.get(Level::kIntakePaused) == 0) stages_.log.warning("requests wait in Kafka for the database");
    pause({.all = true});
    consumer_.poll(meanwhile, 0ms);
  }

  Progress progress = stored.get();
  if (!progress.receipts.empty()) consumer_.settle(std::span(waiting_).first(progress.receipts.size()));
  waiting_.erase(waiting_.begin(), waiting_.begin() + std::ssize(progress.receipts));
  std::ranges::move(meanwhile, std::back_inserter(waiting_));
  pause(progress.pause);
  return std::move(progress.receipts);
}

void Feeder::pause(const ingest::Pause& partitions) {
  consumer_.set_pause(partitions);
  stages_.metrics.set(Level::kIntakePaused, partitions.all ? 1 : 0);
}

ingest::Pause Feeder::find_crowding() {
  const auto is_full = [&] { return backlog_.waiting + backlog_.running + added_since_ >= inbox_max_; };
  const auto is_backed_up = [&] { return backlog_.unpublished >= std::max(inbox_max_, kPartitionShare); };
  const auto age = std::chrono::steady_clock::now() - counted_at_;
  if (age >= 1s || ((is_full() || is_backed_up()) && (added_since_ > 0 || age >= 100ms))) {
    backlog_ = stages_.inbox.backlog();
    counted_at_ = std::chrono::steady_clock::now();
    added_since_ = 0;
  }

  // Only a partition with a message in hand is paused, since it is the message that makes us look again.
  ingest::Pause crowded{.all = is_backed_up()};
  for (const Incoming& message : waiting_) {
    const std::int64_t partition = message.origin->partition;
    if (is_full() && backlog_.by_partition[partition] >= std::min(inbox_max_, kPartitionShare)) {
      crowded.partitions.insert(partition);
    }
  }
  return crowded;
}

Feeder::Progress Feeder::store() {
  try {
    Progress progress{find_crowding()};
    const auto may_enter = [&](const Incoming& message) { return !progress.pause.covers(message.origin->partition); };
    std::vector<Incoming> kept_out;
    std::vector<Incoming> entering;
    for (Incoming& message : waiting_) (may_enter(message) ? entering : kept_out).push_back(std::move(message));
    const std::size_t count = entering.size();
    waiting_ = std::move(entering);
    std::ranges::move(kept_out, std::back_inserter(waiting_));

    if (count > 0) progress.receipts = intake_.admit(std::span(waiting_).first(count));
    added_since_ += std::ssize(progress.receipts);
    failing_ = false;
    return progress;
  } catch (const Failure& error) {
    if (!std::exchange(failing_, true)) stages_.log.warning("requests wait in Kafka", {error});
    return {{.all = true}};
  }
}

}  // namespace glovebox::pipeline
