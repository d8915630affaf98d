#pragma once

#include "executor/backend.h"
#include "executor/confine/plan.h"
#include "executor/runtime.h"

namespace glovebox::executor {

// Throws Failure unless every limit is in range.
void check_limits(const Limits& limits);

// What the runtime's `thread_variables` are set to.
std::int64_t useful_threads(const Limits& limits);

// The command and environment with which a job starts. Throws Failure if a variable cannot be passed.
JobPlan plan_job(const Runtime& runtime, const Job& job);

}  // namespace glovebox::executor
