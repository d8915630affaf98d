// After a database is restored from a backup, checkpoints exist of records that it no longer holds. A signed `restore`
// record owns up to that, and the log goes on under a new origin, so that no origin ever has two histories.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "auditor/acts.h"
#include "auditor/damage.h"
#include "auditor/journal.h"
#include "auditor/proof/checkpoint.h"

namespace glovebox::auditor {

struct Restore {
  std::int64_t seq = 0;
  std::int64_t kept = 0;  // the size of the last checkpoint that the backup held
  std::vector<std::string> abandoned;
  std::string origin;  // of the checkpoints from here on
};

class Restores {
 public:
  // Those that one of `keys` signed.
  Restores(store::Transaction& transaction, const PublicKeys& keys);

  [[nodiscard]] const std::vector<Restore>& all() const { return restores_; }
  [[nodiscard]] std::string origin(const KeyRing& keys) const;

  // Whether it signed records whose loss is on record.
  [[nodiscard]] bool excuses(const Checkpoint& checkpoint) const;

 private:
  std::vector<Restore> restores_;
};

// What to say of a log of `size` records that does not match `checkpoint`. It is sound up to record `sound`.
Damage mismatch(store::Transaction& transaction, const PublicKeys& keys, const Checkpoint& checkpoint,
                std::int64_t size, std::int64_t sound);

// Records that what `lost` signed is gone.
Record accept_restore(Journal& journal, const KeyRing& keys, std::span<const Checkpoint> lost, const Asker& asker);

}  // namespace glovebox::auditor
