#include "cli/local/log.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "cli/local/host.h"
#include "core/error.h"
#include "core/text.h"

namespace glovebox::cli::local {

Log::Log(std::filesystem::path path)
    : path_(std::move(path)),
      fd_(open_or_throw(path_, O_RDWR | O_APPEND | O_CREAT)),
      start_(::lseek(fd_.get(), 0, SEEK_END)) {}

std::string Log::recent() const {
  constexpr off_t kBytes = 65536;
  const off_t from = std::max(start_, ::lseek(fd_.get(), 0, SEEK_END) - kBytes);
  std::string text(kBytes, '\0');
  text.resize(static_cast<std::size_t>(std::max<ssize_t>(0, ::pread(fd_.get(), text.data(), text.size(), from))));
  return text;
}

void Log::report(std::string_view problem) const {
  constexpr std::size_t kLines = 20;
  constexpr std::size_t kLineBytes = 500;
  const std::vector<std::string> lines = split(trim(recent()), '\n');
  std::string message = fmt::format("{}. The log is {}{}", problem, path_.string(), lines.empty() ? "" : ", and ends:");
  for (std::size_t i = lines.size() - std::min(lines.size(), kLines); i < lines.size(); ++i) {
    message += "\n  " + for_terminal(utf8_head(lines[i], kLineBytes), true);
  }
  throw Failure(message);
}

}  // namespace glovebox::cli::local
