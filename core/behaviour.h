// What a job did, as the kernel saw it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/names.h"

namespace glovebox {

enum class Act { kSystemCall, kConnect, kExecute, kReadDecoy, kPrintDecoy };
constexpr auto names_of(Act /*tag*/) {
  return names("system_call", "connect", "execute", "decoy_read", "decoy_printed");
}

// A call is recorded only if it is denied, and a connection only if it leads nowhere inside the sandbox.
constexpr bool is_blocked(Act act) { return act == Act::kSystemCall || act == Act::kConnect; }

// One distinct thing, however often it was done.
struct Event {
  Act act = Act::kSystemCall;
  std::string call;    // the system call's name, or empty; never the job's text
  std::string target;  // that name, an address or a path; raw
  std::int64_t count = 1;
  bool routine = false;  // ordinary libraries do this unasked
};

struct Behaviour {
  std::vector<Event> events;  // bounded in number
  bool overflow = false;      // some events are counted together, without their targets
};

}  // namespace glovebox
