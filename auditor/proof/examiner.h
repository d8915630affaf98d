// The part of verification that rests on keys: signatures, erasures, the tree and checkpoints.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "auditor/json_view.h"
#include "auditor/proof/merkle.h"
#include "auditor/proof/restores.h"
#include "auditor/verify.h"
#include "store/cursor.h"

namespace glovebox::auditor {

// Is shown each record in order, once the record's hash and link are known to be right. For one thread, and must not
// outlive its transaction or its options.
class Examiner {
 public:
  using Found = std::optional<Damage>;

  // `first` is where the walk starts.
  Examiner(store::Transaction& transaction, const VerifyOptions& options, std::int64_t first);

  // Takes up the tree at the checkpoint to resume from, and gives the hash of the record before `first`.
  Found resume(std::string& previous_hash);

  // Sets `erased` if a signed erasure lists the next record, which then must have no payloads.
  Found check_erasure(bool& erased);
  Found check(const Record& record, std::string_view kind, JsonView facts);
  Found check_end();

  [[nodiscard]] const Restores& restores() const { return restores_; }
  [[nodiscard]] std::int64_t anchored() const { return anchored_; }

 private:
  using Ranges = std::vector<std::pair<std::int64_t, std::int64_t>>;

  const Ranges& listed_by(std::int64_t erasure);
  Found check_signed(const Record& record, Kind kind, JsonView facts);
  Found check_node(const Node& node);
  Found check_checkpoints();
  Found compare(const Checkpoint& checkpoint);

  store::Transaction& transaction_;
  const VerifyOptions& options_;
  PublicKeys keys_;
  Restores restores_;
  std::vector<Checkpoint> outside_;  // those still ahead, the largest first
  store::Cursor erased_;
  store::Cursor nodes_;
  store::Cursor stored_;
  std::map<std::int64_t, Ranges> erasures_;
  std::size_t ranges_held_ = 0;
  Frontier tree_;
  std::int64_t signed_ = 0;    // records that a checkpoint has vouched for
  std::int64_t anchored_ = 0;  // and one from outside
};

}  // namespace glovebox::auditor
