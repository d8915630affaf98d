// Building or destroying a sandbox waits on the kernel, so neither happens under the lock.
#include "executor/stock.h"

#include <algorithm>

namespace glovebox::executor {
namespace {

constexpr std::size_t kMostShelves = 6;

// Past this, a job destroys its own sandbox, so that used ones cannot pile up.
constexpr std::size_t kMostAwaitingDestruction = 4;

}  // namespace

std::unique_ptr<Sandbox> Stock::take(const Recipe& recipe) {
  while (std::unique_ptr<Sandbox> spare = take_spare(recipe)) {
    if (spare->waiting()) return spare;
    // Limits under which a process cannot even wait would kill each new spare as well.
    const std::lock_guard lock(mutex_);
    if (const auto shelf = shelf_for(recipe); shelf == shelves_.end() || shelf->spares.empty()) break;
  }
  return std::make_unique<Sandbox>(recipe);
}

void Stock::discard(std::unique_ptr<Sandbox> used) {
  {
    const std::lock_guard lock(mutex_);
    if (destroyer_.joinable() && used_.size() < kMostAwaitingDestruction) used_.push_back(std::move(used));
  }
  discarded_.notify_one();
}

std::list<Stock::Shelf>::iterator Stock::shelf_for(const Recipe& recipe) {
  return std::find_if(shelves_.begin(), shelves_.end(), [&](const Shelf& each) { return each.recipe.matches(recipe); });
}

std::unique_ptr<Sandbox> Stock::take_spare(const Recipe& recipe) {
  if (depth_ == 0) return nullptr;
  std::list<Shelf> evicted;
  const std::lock_guard lock(mutex_);
  const auto shelf = shelf_for(recipe);
  if (shelf == shelves_.end()) {
    shelves_.push_front({recipe});
    if (shelves_.size() > kMostShelves) evicted.splice(evicted.end(), shelves_, std::prev(shelves_.end()));
    return nullptr;
  }

  shelves_.splice(shelves_.begin(), shelves_, shelf);
  shelf->in_demand = true;
  if (!builder_.joinable()) {
    builder_ = std::jthread([this](const std::stop_token& stop) { keep_building(stop); });
    destroyer_ = std::jthread([this](const std::stop_token& stop) { keep_destroying(stop); });
  }
  wanted_.notify_one();
  if (shelf->spares.empty()) return nullptr;
  std::unique_ptr<Sandbox> spare = std::move(shelf->spares.front());
  shelf->spares.pop_front();
  return spare;
}

void Stock::keep_building(const std::stop_token& stop) {
  const auto short_shelf = [&] {
    return std::find_if(shelves_.begin(), shelves_.end(),
                        [&](const Shelf& each) { return each.in_demand && each.spares.size() < depth_; });
  };
  while (!stop.stop_requested()) {
    Recipe recipe;
    std::unique_ptr<Sandbox> spare;
    std::unique_lock lock(mutex_);
    if (!wanted_.wait(lock, stop, [&] { return short_shelf() != shelves_.end(); })) return;
    recipe = short_shelf()->recipe;
    lock.unlock();
    try {
      spare = std::make_unique<Sandbox>(recipe);
    } catch (const std::exception&) {
      spare = nullptr;  // the next job builds its own, and so learns the cause
    }
    lock.lock();
    const auto shelf = shelf_for(recipe);
    if (shelf == shelves_.end()) continue;
    if (spare) {
      shelf->spares.push_back(std::move(spare));
    } else {
      shelf->in_demand = false;
    }
  }
}

void Stock::keep_destroying(const std::stop_token& stop) {
  while (true) {
    std::unique_ptr<Sandbox> used;
    std::unique_lock lock(mutex_);
    if (!discarded_.wait(lock, stop, [&] { return !used_.empty(); })) return;
    used = std::move(used_.front());
    used_.pop_front();
  }
}

}  // namespace glovebox::executor
