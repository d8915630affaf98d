// Agents' keys. They exist only as signed records, so whoever controls the database cannot issue one.
#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "auditor/acts.h"
#include "auditor/journal.h"
#include "core/identity.h"

namespace glovebox::auditor {

// Follows the log. Thread-safe.
class KeyDirectory {
 public:
  // `signers` is asked only when there are new records, which may be signed with a key that is newer than this process.
  explicit KeyDirectory(std::function<PublicKeys()> signers) : signers_(std::move(signers)) {}

  [[nodiscard]] std::shared_ptr<const KeyRegistry> last_read() const;
  // The same object as before, unless something has changed. Under the chain's lock, nothing can until it is let go.
  std::shared_ptr<const KeyRegistry> read(store::Transaction& transaction);
  std::shared_ptr<const KeyRegistry> read(store::Database& database);

 private:
  std::function<PublicKeys()> signers_;
  mutable std::mutex mutex_;
  std::shared_ptr<const KeyRegistry> registry_ = std::make_shared<KeyRegistry>();
  std::int64_t last_seq_ = -1;
};

// Each gives the seq of its record, or why there is none.
Expected<std::int64_t> issue_key(Journal& journal, const KeyRing& keys, const Asker& asker, const AgentKey& key);
// Calls `mark_jobs` in the same transaction.
Expected<std::int64_t> revoke_key(Journal& journal, const KeyRing& keys, const Asker& asker, const std::string& key_id,
                                  const std::function<void(store::Transaction&)>& mark_jobs);

}  // namespace glovebox::auditor
