#pragma once

#include <string>

namespace glovebox::scrubber {

// For the audit record: a digest of the stock rules, and then their ids, one a line.
std::string list_stock_rules();

}  // namespace glovebox::scrubber
