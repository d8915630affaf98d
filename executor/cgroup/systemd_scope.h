#pragma once

#include <sys/types.h>

namespace glovebox::executor {

bool host_runs_systemd();

// Asks systemd (the user's own, unless the caller is root) to move a process to a new scope with `Delegate=yes`,
// which goes away with its last process. False if there is no systemd to ask, or it refuses.
bool enter_delegated_scope(pid_t pid);

}  // namespace glovebox::executor
