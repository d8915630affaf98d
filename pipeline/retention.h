#pragma once

#include <chrono>
#include <thread>

#include "pipeline/pipeline.h"

namespace glovebox::pipeline {

struct Retention {
  std::chrono::days age{};  // zero keeps everything
  std::chrono::seconds file_lifetime{};
};

// Erases what is too old at once and then every hour, until the thread that it returns is destroyed.
[[nodiscard]] std::jthread start_retention(Stages stages, const Retention& retention);

}  // namespace glovebox::pipeline
