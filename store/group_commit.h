#pragma once

#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "store/database.h"

namespace glovebox::store {

// Lets many threads share one commit. Whoever arrives while none is under way commits for all who are waiting, so a
// lone caller waits for nobody.
template <typename Item>
class GroupCommit {
 public:
  using Commit = std::function<void(std::span<Item* const>)>;

  explicit GroupCommit(Commit commit) : commit_(std::move(commit)) {}

  // Returns once `item` is committed, or throws what its commit threw. It waits up to `linger` for company.
  void submit(Item& item, std::chrono::milliseconds linger = {}) {
    const auto due = std::chrono::steady_clock::now() + linger;
    Waiter self{&item};
    std::unique_lock lock(mutex_);
    waiting_.push_back(&self);
    while (!self.done && (busy_ || std::chrono::steady_clock::now() < due)) {
      busy_ ? changed_.wait(lock) : static_cast<void>(changed_.wait_until(lock, due));
    }
    if (!self.done) {
      busy_ = true;
      const std::vector<Waiter*> group = std::exchange(waiting_, {});
      lock.unlock();
      commit(group);
      lock.lock();
      for (Waiter* waiter : group) waiter->done = true;
      busy_ = false;
      changed_.notify_all();
    }
    if (self.error) std::rethrow_exception(self.error);
  }

 private:
  struct Waiter {
    Item* item;
    bool done = false;
    std::exception_ptr error;
  };

  void commit(std::span<Waiter* const> group) {
    try {
      std::vector<Item*> items;
      for (const Waiter* waiter : group) items.push_back(waiter->item);
      commit_(items);
    } catch (const Unavailable&) {
      for (Waiter* waiter : group) waiter->error = std::current_exception();
    } catch (...) {
      // An item that the server refuses must not take the others with it.
      if (group.size() == 1) {
        group.front()->error = std::current_exception();
      } else {
        for (std::size_t i = 0; i < group.size(); ++i) commit(group.subspan(i, 1));
      }
    }
  }

  Commit commit_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Waiter*> waiting_;
  bool busy_ = false;
};

}  // namespace glovebox::store
