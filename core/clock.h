#pragma once

#include <cstdint>
#include <string>

namespace glovebox {

// Microseconds since 1970 in UTC: the one precision that is both hashed and stored.
std::int64_t now_us();

// As 2026-01-02T03:04:05.000006Z.
std::string rfc3339(std::int64_t time_us);

}  // namespace glovebox
