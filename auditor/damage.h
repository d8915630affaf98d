#pragma once

#include <cstdint>
#include <string>

#include "core/names.h"

namespace glovebox::auditor {

enum class Harm {
  kMissing,    // a record is gone
  kEdited,     // a body does not match its hash
  kMisplaced,  // a record stands where it was not written
  kUnlinked,   // a record is not the one that the next was chained to
  kUnreadable,
  kPayload,     // a payload is changed, gone or added
  kColumn,      // a row behind the views is changed, gone or added
  kSignature,   // a record that must be signed is not, by a trusted key
  kErasure,     // what is erased is not what a signed erasure lists
  kTree,        // a stored node is not what the records give
  kCheckpoint,  // a stored checkpoint is not a signed one of its size
  kRewritten,   // the records are not those that a checkpoint signed
  kRolledBack,  // the log ends before a checkpoint does
};
constexpr auto names_of(Harm /*tag*/) {
  return names("missing", "edited", "misplaced", "unlinked", "unreadable", "payload", "column", "signature", "erasure",
               "tree", "checkpoint", "rewritten", "rolled_back");
}

struct Damage {
  std::int64_t seq = 0;
  Harm harm = Harm::kEdited;
  std::string detail;  // quotes nothing from the database
};

}  // namespace glovebox::auditor
