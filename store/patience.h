#pragma once

#include <functional>

#include "store/database.h"

namespace glovebox::store {

// Called each time the database is found away, with the count of tries so far. It waits a little and returns true
// for another try, or returns false to give up. An empty one gives up at once.
using Patience = std::function<bool(const Unavailable& error, int tries)>;

// Calls `work`, which must be safe to repeat, until it gets through or patience runs out.
template <typename Work>
auto patiently(const Patience& patience, const Work& work) {
  for (int tries = 1;; ++tries) {
    try {
      return work();
    } catch (const Unavailable& error) {
      if (!patience || !patience(error, tries)) throw;
    }
  }
}

}  // namespace glovebox::store
