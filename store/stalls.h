#pragma once

#include "store/database.h"

namespace glovebox::store {

// Ends this role's sessions in this database that keep others waiting for a lock while they wait for a silent client.
// The server's own time-outs miss a client that froze in the middle of a statement, such as a COPY. Gives their number.
std::int64_t end_stalled_sessions(Database& database);

}  // namespace glovebox::store
