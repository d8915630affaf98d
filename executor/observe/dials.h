#pragma once

#include <set>

#include "core/ledger.h"
#include "executor/observe/caller.h"
#include "executor/observe/destination.h"

namespace glovebox::executor {

// A job's attempts to connect or send, less those to its own sockets.
class Dials {
 public:
  // Before the call goes on. `fd` is the socket that it was made on.
  void add(const Caller& caller, std::string_view call, int fd, const Destination& destination);
  void add_unknown(std::string_view call);

  // Once, after the job.
  void copy_to(Behaviour& behaviour) const;

 private:
  bool is_own(const Caller& caller, const Destination& destination, bool udp, const std::string& tag);

  std::set<std::string> own_;
  Ledger outside_;
  Ledger inside_;
  Ledger routine_;
  // `getaddrinfo` connects UDP sockets only to learn their routes. These count if a datagram went to a closed port.
  Ledger aimed_;
  Fd udp_counters_;
  Fd udp6_counters_;
};

}  // namespace glovebox::executor
