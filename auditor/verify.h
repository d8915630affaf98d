#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "auditor/damage.h"
#include "store/database.h"

namespace glovebox::auditor {

struct Verification {
  std::int64_t records = 0;  // found sound
  std::string last_hash;
  std::optional<Damage> damage;  // the first
};

// Checks the chain, the payloads and the rows behind the views, in one snapshot and in bounded memory.
Verification verify(store::Database& database);

}  // namespace glovebox::auditor
