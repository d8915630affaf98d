// What is published about a record. Each message is a pure function of the record, so a repeat is identical
// until the record is erased.
// docs/messages.md is the reference, and docs/schemas/ holds the JSON Schemas.
#pragma once

#include "auditor/record.h"
#include "core/message.h"

namespace glovebox::auditor {

// Of a `finished`, `held` or `rejected` record.
Outgoing render_result(const Record& record);

// An OCSF Detection Finding, of one finding in a record. It stands for `count` like alerts, of which it is the first.
Outgoing render_alert(const Record& record, std::size_t finding, std::int64_t count = 1);

// Of a `rejected` record.
Outgoing render_dead_letter(const Record& record);

}  // namespace glovebox::auditor
