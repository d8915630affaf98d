// Whether code keeps to the imports and calls that its profile grants.
#pragma once

#include "core/error.h"
#include "policy/inspector.h"
#include "policy/profiles.h"

namespace glovebox::policy {

// A profile that restricts either one refuses code that could not be read in full.
Expected<void> check_privileges(const Profile& profile, const Inspection& inspection);

}  // namespace glovebox::policy
