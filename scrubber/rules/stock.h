// The rules of scrubber/rules/*.toml, as the build prepared them.
#pragma once

#include <vector>

#include "scrubber/match/catalog.h"
#include "scrubber/rules/rule.h"

namespace glovebox::scrubber {

std::vector<Rule> stock_rules();

// Loaded once, and shared by every scrubber of the process. Throws Failure.
const Catalog& stock_catalog();

}  // namespace glovebox::scrubber
