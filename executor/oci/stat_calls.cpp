// A library that every dynamically linked program loads in a container with a kernel of its own.
//
// Debian 12's gVisor refuses AT_NO_AUTOMOUNT, which its `ls` and `stat` always pass. The flag has no meaning there.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
extern "C" int statx(int folder, const char* path, int flags, unsigned mask, struct statx* status) noexcept {
  return static_cast<int>(::syscall(SYS_statx, folder, path, flags & ~AT_NO_AUTOMOUNT, mask, status));
}

extern "C" int fstatat(int folder, const char* path, struct stat* status, int flags) noexcept {
  return static_cast<int>(::syscall(SYS_newfstatat, folder, path, status, flags & ~AT_NO_AUTOMOUNT));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
