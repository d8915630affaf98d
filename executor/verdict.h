// From what the supervisor saw to a status and a reason. Nothing here rests on what the job printed, or on an exit
// code that could be the job's own.
#pragma once

#include <optional>

#include "core/outcome.h"

namespace glovebox::executor {

struct Facts {
  int wait_status = 0;
  std::optional<Limit> ended_by;    // the first limit for which the job was killed
  std::optional<Limit> refused_by;  // the first limit that made a call fail, which a job can survive
  Usage usage;
  Behaviour behaviour;
  bool called_off = false;
};

Outcome judge(const Facts& facts, const Limits& limits);

}  // namespace glovebox::executor
