#pragma once

#include "executor/backend.h"

namespace glovebox::executor {

// For the trial jobs with which the host is checked.
class DiscardedOutput final : public OutputSink {
 public:
  void on_stdout(std::string_view /*bytes*/) override {}
  void on_stderr(std::string_view /*bytes*/) override {}
};

}  // namespace glovebox::executor
