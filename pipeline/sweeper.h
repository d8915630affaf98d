#pragma once

#include <thread>

#include "core/log.h"
#include "store/file_store.h"

namespace glovebox::pipeline {

// Deletes expired files at once and then every minute, until the thread that it returns is destroyed.
[[nodiscard]] std::jthread start_sweeper(const store::FileStore& files, const Logger& log);

// Ends the sessions of frozen workers that keep others from the chain, until it is destroyed.
std::jthread start_watchdog(store::Database& database, const Logger& log);

}  // namespace glovebox::pipeline
