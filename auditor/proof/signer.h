// Makes checkpoints, and never one that is inconsistent with those before it.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "auditor/damage.h"
#include "auditor/proof/checkpoint.h"

namespace glovebox::auditor {

// The database does not hold what was signed.
class Inconsistent : public Failure {
 public:
  explicit Inconsistent(Damage found);
  Damage damage;
};

// Nothing if the file does not exist. Throws Failure if it is not a checkpoint that one of `keys` signed.
std::optional<Checkpoint> read_checkpoint_file(const std::filesystem::path& file, const PublicKeys& keys);

// Signs the tree of all that is committed, keeps the note in `file`, stores it and queues it for publishing. It first
// checks the database against the note in `file`, the last stored one and `others`, and throws Inconsistent if it
// differs from any. Any number of processes may share the file.
Checkpoint make_checkpoint(store::Database& database, const KeyRing& keys, const std::filesystem::path& file,
                           std::span<const Checkpoint> others = {});

}  // namespace glovebox::auditor
