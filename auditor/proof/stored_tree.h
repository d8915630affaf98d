// The tree as the database holds it: the records' hashes, and in `audit.tree` the higher nodes up to the last
// checkpoint.
#pragma once

#include <map>
#include <utility>

#include "auditor/proof/merkle.h"
#include "store/database.h"

namespace glovebox::auditor {

// Lower nodes are computed from the 256 leaves beneath them, so the table has one row for 128 records.
inline constexpr int kLowestStoredLevel = 8;

// Nothing that it gives is trusted: a node that is missing is given as empty, and then leads to no signed root.
// Must not outlive its transaction. It keeps the leaves last read, so ask for proofs in the order of their records.
class StoredTree {
 public:
  explicit StoredTree(store::Transaction& transaction) : transaction_(transaction) {}

  Frontier frontier(std::int64_t size);
  std::vector<std::string> prove(std::int64_t seq, std::int64_t size);
  std::string node(int level, std::int64_t index);

 private:
  const std::vector<std::string>& leaves_of(std::int64_t tile);

  store::Transaction& transaction_;
  std::map<std::int64_t, std::vector<std::string>> tiles_;
  std::map<std::pair<int, std::int64_t>, std::string> nodes_;
};

}  // namespace glovebox::auditor
