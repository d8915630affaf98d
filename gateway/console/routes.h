// The audit console: pages made on the server, with no script and no outside asset. docs/console.md is its manual.
#pragma once

#include <vector>

#include "gateway/exchange.h"

namespace glovebox::gateway::console {

std::vector<Route> routes(const Services& services, const Options& options);

// An error, as a page.
void explain(Exchange& exchange, int status, const char* code, const Scrubbed& message);

}  // namespace glovebox::gateway::console
