#pragma once

#include <deque>
#include <list>
#include <vector>

#include "core/fd.h"
#include "core/splice.h"

namespace glovebox::executor {

// The door of a container whose network is its own kernel's. For each connection to kDoorPort it sends the worker a
// byte, is sent a socket, and copies between the two.
class Bridge {
 public:
  explicit Bridge(Fd worker);

  void add_interest(std::vector<pollfd>& watched) const;
  // Does what can be done without waiting.
  void step();

 private:
  struct Crossing {
    Fd inner;
    Fd outer;
    Splice splice{inner.get(), outer.get()};
  };

  [[nodiscard]] bool has_room() const;

  Fd worker_;
  Fd listener_;
  std::deque<Fd> waiting_;
  std::list<Crossing> crossings_;
};

}  // namespace glovebox::executor
