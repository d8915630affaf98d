#pragma once

#include "cli/settings.h"
#include "pipeline/custodian.h"

namespace glovebox::cli {

pipeline::CustodySettings custody_settings(const Settings& settings, const Redactor& redactor,
                                           pipeline::LoadedPolicy policy);

}  // namespace glovebox::cli
