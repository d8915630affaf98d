#pragma once

#include <memory>

#include "core/door.h"

namespace glovebox::executor {

// For a listener that was made inside the sandbox's network namespace.
std::unique_ptr<Door> listening_door(Fd listener);

// For the worker's end of the channel to a container's Bridge.
std::unique_ptr<Door> bridged_door(Fd channel);

}  // namespace glovebox::executor
