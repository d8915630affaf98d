#pragma once

#include "executor/backend.h"
#include "executor/sandbox.h"
#include "executor/verdict.h"

namespace glovebox::executor {

// Passes a job's output on and holds it to its limits. Returns when its first process has ended and all the others
// have been killed. Throws Failure if the job never began or the launcher died, and whatever `output` throws.
Facts supervise(Sandbox& sandbox, const StartedJob& started, const Job& job, OutputSink& output);

}  // namespace glovebox::executor
