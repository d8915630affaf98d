// The RFC 6962 tree whose leaves are the records' hashes.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace glovebox::auditor {

// The root of the 2^level leaves that start at leaf `index << level`.
struct Node {
  int level = 0;
  std::int64_t index = 0;
  std::string hash;
};

using NodeSource = std::function<std::string(int level, std::int64_t index)>;

std::string parent_hash(std::string_view left, std::string_view right);

// A tree's right edge, which is all that is needed to add leaves and to give the root.
class Frontier {
 public:
  Frontier() = default;
  Frontier(std::int64_t size, const NodeSource& nodes);

  // `on_node` hears of each node above the leaves that this one completes, lowest first.
  void add(std::string leaf, const std::function<void(const Node&)>& on_node = {});

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] std::string root() const;

 private:
  std::int64_t size_ = 0;
  std::vector<std::string> peaks_;  // the largest first
};

// The audit path of leaf `index` in the tree of `size` leaves, from the leaf upwards.
std::vector<std::string> inclusion_proof(std::int64_t index, std::int64_t size, const NodeSource& nodes);

bool proves_inclusion(std::string_view leaf, std::int64_t index, std::int64_t size, std::span<const std::string> proof,
                      std::string_view root);

}  // namespace glovebox::auditor
