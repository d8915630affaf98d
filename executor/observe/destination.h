#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace glovebox::executor {

// Where a socket address points.
struct Destination {
  enum class Reach { kOutside, kLoopback, kUnix };
  Reach reach = Reach::kOutside;
  std::string text;      // as people write it; raw
  std::string endpoint;  // as the kernel's tables end it: a port in hex, or the last part of a path
  bool routine = false;  // the C library tries it unasked
};

// Nothing if the bytes name no peer: they address the kernel, undo a connection, or are too few.
std::optional<Destination> parse_destination(std::string_view address, bool sending);

}  // namespace glovebox::executor
