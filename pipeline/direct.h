// `glovebox run`: the same intake and pipeline without Kafka, for the caller's requests alone.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "pipeline/intake.h"
#include "pipeline/pipeline.h"

namespace glovebox::pipeline {

// A result in JSON, or why there is none.
struct Answer {
  bool is_result = false;
  Scrubbed text;
};

struct DirectRun {
  std::size_t jobs = 1;
  std::function<std::optional<Incoming>()> next_message;  // nothing at the end
  std::function<void(const Answer&)> on_answer;           // once for each message, in their order
  store::Patience patience;
};

// Neither callback is called from two threads at once. If one request cannot be recorded, no more are read, and the
// error is thrown once those in hand are done.
void run_directly(Stages stages, const Intake& intake, const Pipeline& pipeline, const DirectRun& run);

}  // namespace glovebox::pipeline
