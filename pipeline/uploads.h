#pragma once

#include <optional>

#include "core/outcome.h"
#include "core/request.h"
#include "store/file_store.h"

namespace glovebox::pipeline {

// Fills in the content of each file that came by ref. Gives the outcome instead if one is gone, or if together they
// cannot fit the job's disk, which is known before any is read.
std::optional<Outcome> load_uploads(Request& request, const Limits& limits, const store::FileStore& files);

}  // namespace glovebox::pipeline
