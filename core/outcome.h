// What came of running a job. All of its text is raw.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/behaviour.h"
#include "core/error.h"
#include "core/job_limits.h"
#include "core/names.h"
#include "core/tree.h"

namespace glovebox {

enum class Status {
  kOk,
  kFailed,  // the code's own failure
  kTimeout,
  kOutOfMemory,
  kLimitExceeded,
  kDenied,
  kInvalid,
  kInterrupted,
  kCancelled,
  kExpired,
  kErased,
  kError,  // our failure
  kHeld,
};
constexpr auto names_of(Status /*tag*/) {
  return names("ok", "failed", "timeout", "out_of_memory", "limit_exceeded", "denied", "invalid", "interrupted",
               "cancelled", "expired", "erased", "error", "held");
}

struct Usage {
  std::int64_t wall_ms = 0;
  std::int64_t cpu_ms = 0;
  std::int64_t memory_kb = 0;  // peak
};

// A file that the job created or changed.
struct OutputFile {
  std::string path;  // relative to the job's folder
  std::string content;
  std::int64_t size = 0;
  std::string withheld;  // if not empty, why there is no content
};

// A status and its reason, from the supervisor's own facts. Output is not here: it streams while the job runs.
struct Outcome {
  Status status = Status::kError;
  std::string reason;  // a sentence from which an agent can correct itself; empty when `ok`
  std::optional<int> exit_code;
  std::optional<int> signal;
  std::optional<Limit> limit_hit;
  Usage usage;
  std::vector<OutputFile> files;
  Behaviour behaviour;
  std::optional<Expected<Tree>> workspace;  // what a job that ran in one left there, or why that cannot be kept
};

}  // namespace glovebox
