// The contents of a folder, as a workspace keeps them between jobs. All of it is raw.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace glovebox {

struct Node {
  enum class Kind : std::uint8_t { kFile, kFolder, kLink };

  std::string path;  // relative and normalised
  Kind kind = Kind::kFile;
  std::uint32_t mode = 0;  // permissions alone
  std::int64_t modified_s = 0;
  std::int64_t modified_ns = 0;  // within that second
  std::string content;           // of a link, where it points
};

// A folder comes before what is in it.
using Tree = std::vector<Node>;

inline std::int64_t size_of(const Tree& tree) {
  std::int64_t size = 0;
  for (const Node& node : tree) size += std::ssize(node.content);
  return size;
}

}  // namespace glovebox
