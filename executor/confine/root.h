#pragma once

#include "executor/confine/plan.h"

namespace glovebox::executor {

// Replaces the caller's view of the files with the runtime's read-only root. A launcher does this once, and each of
// its sandboxes starts from a copy. The caller has its own user, mount and pid namespaces.
void enter_runtime_root(const LauncherPlan& plan);

// Mounts at `target` a read-only proc for the caller's pid namespace.
void mount_proc(const char* target);
// A writable one, in which an OCI runtime maps ids. No job sees it.
void mount_proc_for_runtime(const char* target);

}  // namespace glovebox::executor
