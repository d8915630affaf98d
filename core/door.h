// The one way out of a sandbox's empty network.
#pragma once

#include <cstdint>

#include "core/fd.h"

namespace glovebox {

// Where a job finds it, on its own loopback.
inline constexpr std::uint16_t kDoorPort = 3128;

// The worker's side. For one thread at a time.
class Door {
 public:
  virtual ~Door() = default;

  // Readable while a connection waits, and hung up if none can come any more.
  [[nodiscard]] virtual int fd() const = 0;

  // A non-blocking stream socket, or none if the connection has gone or cannot be taken.
  virtual Fd accept() = 0;
};

}  // namespace glovebox
