#pragma once

#include "core/outcome.h"
#include "core/scrubbed.h"

namespace glovebox::pipeline {

// The kernel keeps no count of the descriptors that it refuses, so the executor cannot tell that `open_files` was
// hit. If a failed job's last words say so, this adds that to its reason. The job's words never change its status.
void hint_at_open_files(Outcome& outcome, const Excerpt& errors, const Limits& limits);

}  // namespace glovebox::pipeline
