#pragma once

#include "cli/settings.h"
#include "pipeline/custodian.h"

namespace glovebox::cli {

// With the text of the rules and the policy that these settings put in force.
pipeline::CustodySettings custody_settings(const Settings& settings, const Redactor& redactor);

}  // namespace glovebox::cli
