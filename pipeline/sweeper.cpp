#include "pipeline/sweeper.h"

#include "core/wakeup.h"
#include "store/stalls.h"

namespace glovebox::pipeline {

std::jthread start_sweeper(const store::FileStore& files, const Logger& log) {
  return std::jthread([&files, &log](const std::stop_token& stop) {
    for (Wakeup timer; !stop.stop_requested(); timer.wait_for(std::chrono::minutes(1), stop)) {
      try {
        files.sweep();
      } catch (const Failure& error) {
        log.warning("expired files could not be deleted", {error});
      }
    }
  });
}

std::jthread start_watchdog(store::Database& database, const Logger& log) {
  return std::jthread([&database, &log](const std::stop_token& stop) {
    for (Wakeup timer; timer.wait_for(std::chrono::seconds(2), stop), !stop.stop_requested();) {
      try {
        if (const std::int64_t ended = store::end_stalled_sessions(database); ended > 0) {
          log.warning("ended the database sessions of a silent worker", {{"sessions", ended}});
        }
      } catch (const Failure& error) {
        log.debug("stalled sessions could not be looked for", {error});
      }
    }
  });
}

}  // namespace glovebox::pipeline
