// Which preloads suit a job. The code is only skimmed: a wrong guess costs time, and never confinement.
#pragma once

#include "executor/backend.h"
#include "executor/runtime.h"

namespace glovebox::executor {

// "a" of "a.b.c".
std::string_view package_of(std::string_view module);

// Names of the runtime's preload sets, to be tried in order. None means that the job must start cold.
std::vector<std::string_view> choose_preloads(const Runtime& runtime, const Job& job);

}  // namespace glovebox::executor
