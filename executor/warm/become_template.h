// How a fork of the launcher turns into a template: an interpreter that imports its preloads and then forks jobs.
#pragma once

#include "executor/confine/confine.h"
#include "executor/confine/protocol.h"

namespace glovebox::executor {

// What the interpreter finds open. executor/python/glovebox_template.py knows the first two numbers.
enum InheritedFd : int { kInheritedModuleFd = 3, kInheritedProcFd, kInheritedOrdersFd, kInheritedPlanFd };

// Obeys a kTemplate order. The interpreter starts with a job's command line, in a sandbox of its own that looks like a
// job's, so whatever it works out while starting is true for the jobs forked from it.
[[noreturn]] void become_template(const Confinement& confinement, const Message<Order>& order) noexcept;

}  // namespace glovebox::executor
