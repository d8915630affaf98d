#include "cli/text_input.h"

#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <memory>

#include "core/error.h"
#include "core/text.h"

namespace glovebox::cli {
namespace {

constexpr std::size_t kChunkBytes = 65536;

}  // namespace

Fd open_input(const std::string& path) {
  Fd fd(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!fd || ::fstat(fd.get(), &status) != 0) throw_errno(fmt::format("cannot read {}", path));
  if (S_ISDIR(status.st_mode)) throw_errno(fmt::format("cannot read {}", path), EISDIR);
  return fd;
}

TextInput::TextInput(const std::string& path) : path_(path), fd_(open_input(path)) {}

// Leaves an incomplete last character for the next call.
void TextInput::decode_utf16() {
  const std::unique_ptr<void, int (*)(iconv_t)> converter(
      ::iconv_open("UTF-8", encoding_ == Encoding::kUtf16Little ? "UTF-16LE" : "UTF-16BE"), ::iconv_close);
  std::string decoded(undecoded_.size() * 2, '\0');
  char* in = undecoded_.data();
  char* out = decoded.data();
  std::size_t in_left = undecoded_.size();
  std::size_t out_left = decoded.size();
  if (::iconv(converter.get(), &in, &in_left, &out, &out_left) == static_cast<std::size_t>(-1) && errno != EINVAL) {
    throw Failure(fmt::format("{} starts as UTF-16 and does not go on so", path_));
  }
  text_.append(decoded.data(), out);
  undecoded_.erase(0, undecoded_.size() - in_left);
}

bool TextInput::fill() {
  std::array<char, kChunkBytes> chunk;
  const std::size_t count = read_some(fd_.get(), chunk);
  undecoded_.append(chunk.data(), count);
  if (encoding_ == Encoding::kUnknown) {
    if (undecoded_.size() < 3 && count > 0) return true;
    encoding_ = undecoded_.starts_with("\xFF\xFE")   ? Encoding::kUtf16Little
                : undecoded_.starts_with("\xFE\xFF") ? Encoding::kUtf16Big
                                                     : Encoding::kUtf8;
    undecoded_ = encoding_ == Encoding::kUtf8 ? std::string(without_bom(undecoded_)) : undecoded_.substr(2);
  }
  const std::size_t before = text_.size();
  if (encoding_ == Encoding::kUtf8) {
    text_ += std::exchange(undecoded_, {});
  } else {
    decode_utf16();
    if (count == 0 && !undecoded_.empty()) throw Failure(fmt::format("{} ends inside a UTF-16 character", path_));
  }
  return count > 0 || text_.size() > before;
}

std::optional<std::string> TextInput::next_line(std::size_t max_bytes) {
  while (true) {
    std::size_t end = text_.find('\n');
    while (end == std::string::npos) {
      text_.resize(std::min(text_.size(), max_bytes + 2));
      const std::size_t searched = text_.size();
      if (!fill()) break;
      end = text_.find('\n', searched);
    }
    if (text_.empty()) return std::nullopt;

    ++line_number_;
    std::string line = text_.substr(0, std::min(end, max_bytes + 2));
    text_.erase(0, end == std::string::npos ? end : end + 1);
    if (line.ends_with('\r')) line.pop_back();
    if (!trim(without_bom(line)).empty()) return line;
  }
}

std::string TextInput::rest(std::size_t max_bytes) {
  while (fill()) {
    if (text_.size() > max_bytes)
      throw Failure(fmt::format("{} is larger than the limit of {} bytes", path_, max_bytes));
  }
  return std::exchange(text_, {});
}

}  // namespace glovebox::cli
