#pragma once

#include <poll.h>

#include <array>
#include <cstdint>
#include <string>

namespace glovebox {

// Copies bytes both ways between two non-blocking sockets, which it borrows, and passes on the end of each stream.
class Splice {
 public:
  Splice(int near, int far) : flows_{{{near, far}, {far, near}}} {}

  // What to wait for before the next step.
  [[nodiscard]] std::array<pollfd, 2> interest() const;

  // Moves what can be moved without waiting. Gives the bytes that reached the far socket, and those from it.
  std::array<std::int64_t, 2> step();

  [[nodiscard]] bool over() const { return flows_[0].ended && flows_[1].ended; }

 private:
  struct Flow {
    int from;
    int to;
    std::string pending;
    bool ended = false;
  };

  static std::int64_t advance(Flow& flow);

  std::array<Flow, 2> flows_;
};

}  // namespace glovebox
