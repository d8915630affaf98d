#pragma once

#include <functional>
#include <stop_token>
#include <thread>

#include "core/fd.h"

namespace glovebox::cli {

// While it lives, the first SIGINT or SIGTERM asks for a stop, and a second ends the process. It blocks no signal,
// so child processes start with the usual mask. There can be one at a time.
class StopSignals {
 public:
  StopSignals();
  ~StopSignals();

  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }

 private:
  Fd event_;
  std::stop_source source_;
  std::jthread waiter_;
};

// From now on SIGHUP does not end the process. The function says whether one has come since it was last called.
std::function<bool()> catch_hangups();

}  // namespace glovebox::cli
