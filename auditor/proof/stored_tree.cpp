#include "auditor/proof/stored_tree.h"

namespace glovebox::auditor {
namespace {

constexpr std::int64_t kTileLeaves = std::int64_t{1} << kLowestStoredLevel;
constexpr std::size_t kMostTiles = 16;
constexpr std::size_t kMostNodes = 4096;

}  // namespace

Frontier StoredTree::frontier(std::int64_t size) {
  return {size, [this](int level, std::int64_t index) { return node(level, index); }};
}

std::vector<std::string> StoredTree::prove(std::int64_t seq, std::int64_t size) {
  return inclusion_proof(seq, size, [this](int level, std::int64_t index) { return node(level, index); });
}

const std::vector<std::string>& StoredTree::leaves_of(std::int64_t tile) {
  if (const auto known = tiles_.find(tile); known != tiles_.end()) return known->second;
  if (tiles_.size() == kMostTiles) tiles_.clear();
  std::vector<std::string> leaves(kTileLeaves);
  const std::int64_t first = tile * kTileLeaves;
  for (const store::Row& row : transaction_.query("SELECT seq, hash FROM audit.records WHERE seq >= $1 AND seq < $2",
                                                  {first, first + kTileLeaves})) {
    leaves.at(static_cast<std::size_t>(row.integer(0) - first)) = row.bytes(1);
  }
  return tiles_[tile] = std::move(leaves);
}

std::string StoredTree::node(int level, std::int64_t index) {
  if (level == 0) return leaves_of(index / kTileLeaves).at(static_cast<std::size_t>(index % kTileLeaves));
  if (const auto known = nodes_.find({level, index}); known != nodes_.end()) return known->second;
  std::string hash;
  if (level < kLowestStoredLevel) {
    const std::string left = node(level - 1, 2 * index);
    hash = parent_hash(left, node(level - 1, 2 * index + 1));
  } else {
    const store::Rows rows = transaction_.query("SELECT hash FROM audit.tree WHERE last_seq = $1 AND level = $2",
                                                {((index + 1) << level) - 1, std::int64_t{level}});
    if (!rows.empty()) hash = rows[0].bytes(0);
  }
  if (nodes_.size() == kMostNodes) nodes_.clear();
  return nodes_[{level, index}] = std::move(hash);
}

}  // namespace glovebox::auditor
