#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <utility>

namespace glovebox {

// Owns one file descriptor, or none.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept {
    reset(other.release());
    return *this;
  }
  Fd(const Fd&) = delete;
  Fd& operator=(const Fd&) = delete;
  ~Fd() { reset(); }

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int release() { return std::exchange(fd_, -1); }
  void reset(int fd = -1) noexcept;

 private:
  int fd_ = -1;
};

// Both retry after a signal and throw Failure on any other error. `read_some` returns 0 at the end of input.
std::size_t read_some(int fd, std::span<char> buffer);
void write_all(int fd, std::string_view bytes);

}  // namespace glovebox
