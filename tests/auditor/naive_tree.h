// RFC 6962's recursive definitions, with nothing kept between calls.
#pragma once

#include <bit>
#include <span>
#include <string>
#include <vector>

#include "core/crypto.h"

namespace glovebox::auditor {

using Leaves = std::span<const std::string>;

inline std::string naive_root(Leaves leaves) {
  if (leaves.empty()) return sha256({""});
  if (leaves.size() == 1) return leaves[0];
  const std::size_t split = std::bit_floor(leaves.size() - 1);
  return sha256({"\x01", naive_root(leaves.first(split)), naive_root(leaves.subspan(split))});
}

inline std::vector<std::string> naive_path(std::size_t index, Leaves leaves) {
  if (leaves.size() == 1) return {};
  const std::size_t split = std::bit_floor(leaves.size() - 1);
  const Leaves left = leaves.first(split);
  const Leaves right = leaves.subspan(split);
  std::vector<std::string> path = index < split ? naive_path(index, left) : naive_path(index - split, right);
  path.push_back(naive_root(index < split ? right : left));
  return path;
}

}  // namespace glovebox::auditor
