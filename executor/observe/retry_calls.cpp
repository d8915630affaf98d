// A library that every dynamically linked program in an observed sandbox loads.
//
// A signal that arrives before the worker has picked up an observed call makes it fail with EINTR, undone. Programs do
// not expect that of exec, and after `connect` they take it to mean that the connection is under way. So these calls
// are made again. This is a courtesy and not a control: a program that goes around it is observed all the same.
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

namespace {

// A `connect` that has waited this long is waiting for its peer, and the signal is meant to end that.
constexpr long kLongestPickUpMs = 500;

long now_ms() {
  timespec time{};
  ::clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
extern "C" int connect(int fd, const sockaddr* address, socklen_t size) {
  const long began = now_ms();
  while (true) {
    const long result = ::syscall(SYS_connect, fd, address, size);
    if (result == 0 || errno != EINTR || now_ms() - began > kLongestPickUpMs) return static_cast<int>(result);
  }
}

extern "C" int execve(const char* path, char* const* arguments, char* const* environment) noexcept {
  return static_cast<int>(TEMP_FAILURE_RETRY(::syscall(SYS_execve, path, arguments, environment)));
}

extern "C" int execv(const char* path, char* const* arguments) noexcept { return ::execve(path, arguments, environ); }

extern "C" int execvp(const char* name, char* const* arguments) noexcept {
  return static_cast<int>(TEMP_FAILURE_RETRY(::execvpe(name, arguments, environ)));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
