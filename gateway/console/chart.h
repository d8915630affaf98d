#pragma once

#include <span>
#include <string>
#include <vector>

#include "gateway/console/html.h"

namespace glovebox::gateway::console {

struct Bar {
  std::string label;
  std::vector<std::int64_t> counts;  // one for each series
};

// Stacked bars, with a legend, and the same numbers as a table.
Html chart(std::string_view title, std::span<const std::string_view> series, std::span<const Bar> bars);

}  // namespace glovebox::gateway::console
