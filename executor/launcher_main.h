#pragma once

#include <string_view>

namespace glovebox::executor {

// The argument with which the worker runs its own program as a launcher. Orders arrive on stdin.
inline constexpr std::string_view kLauncherArgument = "--sandbox-launcher";

}  // namespace glovebox::executor
