#pragma once

#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <thread>

#include "executor/sandbox.h"

namespace glovebox::executor {

// Builds sandboxes before their jobs come and destroys them afterwards, on threads of its own. A recipe is stocked
// from its second use on, so a process that runs one job builds one sandbox. Thread-safe.
class Stock {
 public:
  // Keeps up to `depth` spares for each of the few recipes used last.
  explicit Stock(std::size_t depth) : depth_(depth) {}

  // A sandbox that no job has used: a spare, or else one built now. Throws Failure.
  std::unique_ptr<Sandbox> take(const Recipe& recipe);

  // Takes one in which none of the job's processes is left.
  void discard(std::unique_ptr<Sandbox> used);

 private:
  using Sandboxes = std::deque<std::unique_ptr<Sandbox>>;

  struct Shelf {
    Recipe recipe;
    Sandboxes spares;
    bool in_demand = false;
  };

  std::unique_ptr<Sandbox> take_spare(const Recipe& recipe);
  std::list<Shelf>::iterator shelf_for(const Recipe& recipe);
  void keep_building(const std::stop_token& stop);
  void keep_destroying(const std::stop_token& stop);

  const std::size_t depth_;
  std::mutex mutex_;
  std::condition_variable_any wanted_;
  std::condition_variable_any discarded_;
  std::list<Shelf> shelves_;  // the last used first
  Sandboxes used_;
  std::jthread builder_;  // last, so that they stop first
  std::jthread destroyer_;
};

}  // namespace glovebox::executor
