#pragma once

#include <cstdint>
#include <ctime>
#include <memory>
#include <optional>
#include <string>

namespace glovebox::executor {

struct TarEntry {
  enum class Kind { kFile, kFolder, kSymbolicLink, kHardLink, kOther };

  std::string path;
  Kind kind = Kind::kOther;
  std::string target;  // of a link
  bool executable = false;
  timespec modified{};
};

// Reads a tar archive, plain or compressed by gzip or zstd, from a descriptor. Throws Failure.
class TarReader {
 public:
  // What it decompresses is taken from `bytes_left`, and so are the holes of sparse files.
  TarReader(int file, std::int64_t& bytes_left);
  ~TarReader();

  std::optional<TarEntry> next();
  void copy_content(int file);

  // After the last entry: the SHA-256 of the whole uncompressed archive, in hex.
  std::string finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace glovebox::executor
