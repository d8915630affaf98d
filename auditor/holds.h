// Legal holds. A hold is a standing filter: nothing that it matches, now or later, is erased until it is released.
#pragma once

#include <cstdint>
#include <vector>

#include "auditor/acts.h"
#include "auditor/filter.h"
#include "auditor/journal.h"

namespace glovebox::auditor {

struct Hold {
  std::int64_t seq = 0;  // of its record, by which people name it
  bool released = false;
  Filter filter;
  Scrubbed description;  // one line of JSON
};

// Oldest first, without the released ones whose text has been erased. Only signed records count, so no one can add or
// release a hold with the database alone. Throws Failure if a standing hold has lost its filter.
std::vector<Hold> read_holds(store::Transaction& transaction, const PublicKeys& keys);

// The filter is stored as it stands, so the caller sees to it that it holds no secret. Returns the hold's number.
std::int64_t add_hold(Journal& journal, const KeyRing& keys, const Asker& asker, const Filter& filter);

// Returns the number of the release's record, or why there is none.
Expected<std::int64_t> release_hold(Journal& journal, const KeyRing& keys, const Asker& asker, std::int64_t hold);

}  // namespace glovebox::auditor
