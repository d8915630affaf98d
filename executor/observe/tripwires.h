#pragma once

#include <mutex>
#include <set>

#include "core/fd.h"

namespace glovebox::executor {

// Tells whether files have been opened, by any name and whatever became of them afterwards. One serves every sandbox,
// because an inotify instance takes milliseconds to close. A wire trips once, so no job can flood the queue that they
// share. Thread-safe. Throws ControlFailure.
class Tripwires {
 public:
  Tripwires();

  // Gives the number of a wire on an open file.
  int lay(int file);
  bool tripped(int wire);
  void remove(int wire);

 private:
  void drain();

  Fd queue_;
  std::mutex mutex_;
  std::set<int> tripped_;
};

}  // namespace glovebox::executor
