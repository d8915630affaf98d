#pragma once

#include <string>

#include "auditor/entries.h"
#include "auditor/journal.h"

namespace glovebox::auditor {

// Whether one more failure of this agent makes a burst. The count starts again after each alert. It is taken under
// the chain's lock, so it is exact however many workers there are.
bool completes_burst(Appender& appender, const std::string& agent_id, const BurstRule& rule);

}  // namespace glovebox::auditor
