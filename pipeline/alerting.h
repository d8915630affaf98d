#pragma once

#include <span>

#include "auditor/entries.h"
#include "policy/profiles.h"

namespace glovebox::pipeline {

// Adds what the profile says of failures, and marks the findings that are alerts. Those that were `raised` when the
// job was held are not raised again.
auditor::Report with_alerts(auditor::Report report, const policy::Profile& profile,
                            std::span<const auditor::RaisedAlert> raised);

}  // namespace glovebox::pipeline
