// Text files as people save them. The path `-` is standard input.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "core/fd.h"

namespace glovebox::cli {

// Throws Failure, naming the path.
Fd open_input(const std::string& path);

// Gives UTF-8 without a BOM, whether the file is that, has a BOM, or is UTF-16 with one.
class TextInput {
 public:
  explicit TextInput(const std::string& path);

  // The next line that is not blank, without its LF or CRLF. Of a longer line, only `max_bytes` and a little more are
  // kept, which is enough to show that it is too long.
  std::optional<std::string> next_line(std::size_t max_bytes);
  [[nodiscard]] std::size_t line_number() const { return line_number_; }

  // Throws Failure if there is more than `max_bytes`.
  std::string rest(std::size_t max_bytes);

 private:
  bool fill();
  void decode_utf16();

  std::string path_;
  Fd fd_;
  enum class Encoding { kUnknown, kUtf8, kUtf16Little, kUtf16Big } encoding_ = Encoding::kUnknown;
  std::string undecoded_;
  std::string text_;
  std::size_t line_number_ = 0;
};

}  // namespace glovebox::cli
