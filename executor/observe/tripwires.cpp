#include "executor/observe/tripwires.h"

#include <sys/inotify.h>
#include <unistd.h>

#include "executor/confine/system.h"

namespace glovebox::executor {

Tripwires::Tripwires() : queue_(must(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC), "start inotify", Control::kDecoys)) {}

int Tripwires::lay(int file) {
  const std::string path = fmt::format("/proc/self/fd/{}", file);
  return must(::inotify_add_watch(queue_.get(), path.c_str(), IN_OPEN | IN_ONESHOT), "watch a decoy", Control::kDecoys);
}

bool Tripwires::tripped(int wire) {
  const std::lock_guard lock(mutex_);
  drain();
  return tripped_.contains(wire);
}

void Tripwires::remove(int wire) {
  ::inotify_rm_watch(queue_.get(), wire);
  const std::lock_guard lock(mutex_);
  drain();
  tripped_.erase(wire);
}

// The events of a file carry no name, so all are of one size.
void Tripwires::drain() {
  for (inotify_event event{}; ::read(queue_.get(), &event, sizeof event) > 0;) {
    if ((event.mask & IN_OPEN) != 0) tripped_.insert(event.wd);
  }
}

}  // namespace glovebox::executor
