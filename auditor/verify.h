#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "auditor/damage.h"
#include "auditor/proof/checkpoint.h"
#include "store/database.h"

namespace glovebox::auditor {

struct VerifyOptions {
  std::optional<PublicKeys> keys;  // without them, no signature is checked and no erasure is believed
  // From outside the database, and read before the verification starts.
  std::vector<Checkpoint> checkpoints;
  std::optional<Checkpoint> resume_from;  // the records that it covers are taken on trust
  std::stop_token stop;                   // makes it throw Failure
};

struct Verification {
  std::int64_t records = 0;  // found sound, or taken on trust
  std::string last_hash;
  std::optional<Damage> damage;        // the first
  std::int64_t anchored = 0;           // how many of the records an outside checkpoint covers
  std::vector<std::int64_t> restores;  // the records that own up to a loss
};

// Checks the chain, the tree, signatures, payloads and the rows behind the views, in one snapshot and in bounded
// memory.
Verification verify(store::Database& database, const VerifyOptions& options = {});

}  // namespace glovebox::auditor
