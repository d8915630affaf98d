#pragma once

#include "executor/confine/plan.h"
#include "executor/confine/protocol.h"

namespace glovebox::executor {

// Gives the caller new mount, network, IPC and UTS namespaces, laid out as a job sees them.
void enter_new_sandbox(const LauncherPlan& plan, const Order& order);

// The life of a sandbox's pid 1, which knows nothing of any job. It builds the sandbox, reports on `channel`, and
// then only exists: when it is killed, or the worker closes the channel, the kernel kills everything inside.
[[noreturn]] void run_init(const LauncherPlan& plan, const Order& order, int channel) noexcept;

}  // namespace glovebox::executor
