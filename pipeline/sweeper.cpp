#include "pipeline/sweeper.h"

#include "core/wakeup.h"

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

}  // namespace glovebox::pipeline
