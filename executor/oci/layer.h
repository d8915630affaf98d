// Unpacking archives that are not trusted. Every path is resolved by the kernel as if the folder were the root, so no
// link and no `..` leads out of it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "core/fd.h"

namespace glovebox::executor {

// Of all that one Unpacker is given.
struct UnpackLimits {
  std::int64_t bytes = std::int64_t{32} << 30;
  std::int64_t entries = 2'000'000;
};

// What it makes belongs to the caller, can be read by everyone, and is never a device or set-id. Throws Failure.
class Unpacker {
 public:
  // Makes the folder.
  explicit Unpacker(const std::filesystem::path& root, UnpackLimits limits = {});

  // Lays a tar archive, compressed or not, over what is there, and obeys its whiteouts. Gives the SHA-256 of the
  // uncompressed archive, in hex.
  std::string apply(int archive);

 private:
  Fd root_;
  UnpackLimits left_;
};

// A regular file within `root`, or none.
Fd open_file(const std::filesystem::path& root, const std::filesystem::path& path);
inline bool has_file(const std::filesystem::path& root, const std::filesystem::path& path) {
  return static_cast<bool>(open_file(root, path));
}

}  // namespace glovebox::executor
