// Dates as people type them. docs/audit-queries.md lists the forms.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/error.h"

namespace glovebox::cli {

// From `begin_us` up to `end_us`, which is not part of it. The two are equal for a point in time.
struct Period {
  std::int64_t begin_us = 0;
  std::int64_t end_us = 0;
};

// In UTC, unless the text ends with an offset. Refuses whatever can be read in two ways.
Expected<Period> parse_period(std::string_view text, std::int64_t now_us);

// The point that lies an age such as `90d` or `2 years` before now.
Expected<std::int64_t> parse_age(std::string_view text, std::int64_t now_us);

// As 2026-01-02 03:04:05 UTC.
std::string spell_time(std::int64_t time_us);

}  // namespace glovebox::cli
