// What a job did, as the kernel and the egress proxy saw it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/names.h"

namespace glovebox {

enum class Act { kSystemCall, kConnect, kExecute, kReadDecoy, kPrintDecoy, kRefusedEgress };
constexpr auto names_of(Act /*tag*/) {
  return names("system_call", "connect", "execute", "decoy_read", "decoy_printed", "egress_refused");
}

// A call is recorded only if it is denied, and a connection only if it leads nowhere inside the sandbox.
constexpr bool is_blocked(Act act) {
  return act == Act::kSystemCall || act == Act::kConnect || act == Act::kRefusedEgress;
}

// One distinct thing, however often it was done.
struct Event {
  Act act = Act::kSystemCall;
  std::string call;    // the system call's name, the proxy's cause, or empty; never the job's text
  std::string target;  // that name, an address or a path; raw
  std::int64_t count = 1;
  bool routine = false;  // ordinary libraries do this unasked
};

// How a connection that the proxy admitted came to its end.
enum class Ending { kClosed, kUnreachable, kUntrusted, kUnreadable, kCapped };
constexpr auto names_of(Ending /*tag*/) { return names("closed", "unreachable", "untrusted", "unreadable", "capped"); }

// One connection that the proxy admitted. `Text` is raw or scrubbed.
template <typename Text>
struct Passage {
  Text host;     // as the job spelled it
  Text address;  // empty if none was reached
  std::int64_t port = 0;
  std::int64_t sent = 0;
  std::int64_t received = 0;
  bool credential = false;  // the proxy added one
  Ending ending = Ending::kClosed;
};

struct Behaviour {
  std::vector<Event> events;  // bounded in number
  bool overflow = false;      // some events are counted together, without their targets
  std::vector<Passage<std::string>> connections;
};

}  // namespace glovebox
