#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace glovebox {

// Microseconds since 1970 in UTC: the one precision that is both hashed and stored.
std::int64_t now_us();

// As 2026-01-02T03:04:05.000006Z.
std::string rfc3339(std::int64_t time_us);
// Takes any offset, and insists on one. Years run from 1970 to 9999.
std::optional<std::int64_t> parse_rfc3339(std::string_view text);

}  // namespace glovebox
