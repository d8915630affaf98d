#pragma once

namespace glovebox::executor {

// Asks systemd (the user's own, unless the caller is root) to move this process to a new scope with `Delegate=yes`,
// which goes away with its last process. False if there is no systemd to ask, or it refuses.
bool enter_delegated_scope();

}  // namespace glovebox::executor
