#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>

#include "core/fd.h"

namespace glovebox::cli::local {

// A service's log, open for one program to append to.
class Log {
 public:
  explicit Log(std::filesystem::path path);

  [[nodiscard]] int fd() const { return fd_.get(); }

  // The last 64 KB of what has been written since it was opened.
  [[nodiscard]] std::string recent() const;

  // Throws Failure with the problem and the last of those lines.
  [[noreturn]] void report(std::string_view problem) const;

 private:
  std::filesystem::path path_;
  Fd fd_;
  off_t start_;
};

}  // namespace glovebox::cli::local
