#pragma once

#include <cstdint>

namespace glovebox::executor {

// The machine's memory, or the lowest limit of the cgroups that this process is in.
std::int64_t total_memory_mb();

// What the kernel could give out now without swapping.
std::int64_t available_memory_mb();

}  // namespace glovebox::executor
