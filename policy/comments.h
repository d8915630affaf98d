#pragma once

#include <string>
#include <string_view>

namespace glovebox::policy {

// The code with its comments turned to spaces, so that every offset and line stays. Strings are kept, since commands
// and paths live in them. Code in an unknown language comes back unchanged.
std::string blank_comments(std::string_view language, std::string_view code);

}  // namespace glovebox::policy
