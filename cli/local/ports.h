#pragma once

#include <string>
#include <string_view>

#include "cli/local/state.h"

namespace glovebox::cli::local {

// The loopback port kept under `key` if it is still free, and otherwise a free one, which is kept from then on.
// Another process can take it before the service binds it, so a start must be ready to try again.
std::string claim_port(State& state, std::string_view key);

}  // namespace glovebox::cli::local
