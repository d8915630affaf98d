// Evidence that can be checked away from the database: an export, or one execution's proof. docs/audit-formats.md
// specifies it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "auditor/acts.h"
#include "auditor/filter.h"
#include "auditor/proof/bundle_check.h"
#include "auditor/proof/checkpoint.h"

namespace glovebox::auditor {

struct BundleTarget {
  PublicKeys keys;
  // Gives a stored checkpoint of at least `size` records.
  std::function<Checkpoint(std::int64_t size)> checkpoint;
  // Takes each line, with its line end.
  std::function<void(std::string_view)> write;
};

struct ExportOrder {
  Filter filter;
  bool payloads = false;
  Asker asker;
  const KeyRing* tagger = nullptr;  // without one, the filter's free text is left out of the record
};

// Both check each line before they write it, and fail if the database gives what would not verify.

// Nothing is written until the export is on record. The records come from one snapshot, whatever is erased meanwhile.
Expected<BundleSummary> write_export(store::Database& database, const ExportOrder& order, const BundleTarget& target);

// `agent_id` may be empty, unless several agents have used the id.
Expected<BundleSummary> write_proof(store::Database& database, const std::string& agent_id, const std::string& id,
                                    const BundleTarget& target);

}  // namespace glovebox::auditor
