#include "core/fd.h"

#include <unistd.h>

#include "core/error.h"

namespace glovebox {

void Fd::reset(int fd) noexcept {
  if (fd_ >= 0) ::close(fd_);
  fd_ = fd;
}

std::size_t read_some(int fd, std::span<char> buffer) {
  const ssize_t count = TEMP_FAILURE_RETRY(::read(fd, buffer.data(), buffer.size()));
  if (count < 0) throw_errno("cannot read");
  return static_cast<std::size_t>(count);
}

void write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(fd, bytes.data(), bytes.size()));
    if (count < 0) throw_errno("cannot write");
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

}  // namespace glovebox
