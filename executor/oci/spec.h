#pragma once

#include <string>

namespace glovebox::executor {

// A bundle's config.json. The sandbox in which the runtime is started gives the network, the disk and the limits.
std::string container_spec(bool own_kernel);

}  // namespace glovebox::executor
