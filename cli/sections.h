// The parts of a report about one job.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/json.h"

namespace glovebox::cli {

// Each prints nothing if there is nothing to say.
void print_section(std::string_view title, const Json& text);
// A column holds the field of its heading's name, in lower case.
void print_list(const Json& entries, const std::vector<std::string>& heading);

}  // namespace glovebox::cli
