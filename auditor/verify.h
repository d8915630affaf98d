#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/names.h"
#include "store/database.h"

namespace glovebox::auditor {

enum class Harm {
  kMissing,    // a record is gone
  kEdited,     // a body does not match its hash
  kMisplaced,  // a record stands where it was not written
  kUnlinked,   // a record is not the one that the next was chained to
  kUnreadable,
  kPayload,  // a payload is changed, gone or added
  kColumn,   // a row behind the views is changed, gone or added
};
constexpr auto names_of(Harm /*tag*/) {
  return names("missing", "edited", "misplaced", "unlinked", "unreadable", "payload", "column");
}

struct Damage {
  std::int64_t seq = 0;
  Harm harm = Harm::kEdited;
  std::string detail;  // quotes nothing from the database
};

struct Verification {
  std::int64_t records = 0;  // found sound
  std::string last_hash;
  std::optional<Damage> damage;  // the first
};

// Checks the chain, the payloads and the rows behind the views, in one snapshot and in bounded memory.
Verification verify(store::Database& database);

}  // namespace glovebox::auditor
