#pragma once

#include <vector>

#include "egress/addresses.h"
#include "egress/channel.h"

namespace glovebox::egress {

// Throws Broken if the name has no address.
std::vector<Address> resolve(const std::string& name, const Latch& stop);

// A non-blocking socket that is connected to that very address. Throws Broken.
Fd dial(const Address& address, int port, const Latch& stop);

}  // namespace glovebox::egress
