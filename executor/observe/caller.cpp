#include "executor/observe/caller.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

namespace glovebox::executor {

std::string Caller::read_up_to(std::uint64_t address, std::size_t size) const {
  std::string bytes(size, '\0');
  const iovec here{bytes.data(), size};
  const iovec there{reinterpret_cast<void*>(address), size};  // NOLINT(performance-no-int-to-ptr): not our memory
  bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(::process_vm_readv(thread_, &here, 1, &there, 1, 0), 0)));
  return bytes;
}

std::optional<std::string> Caller::bytes_at(std::uint64_t address, std::size_t size) const {
  std::string bytes = read_up_to(address, size);
  if (bytes.size() != size) return std::nullopt;
  return bytes;
}

std::optional<std::string> Caller::path_at(std::uint64_t address) const {
  const std::string bytes = read_up_to(address, PATH_MAX);
  const std::size_t end = bytes.find('\0');
  if (end == std::string::npos) return std::nullopt;
  return bytes.substr(0, end);
}

bool Caller::is_udp_socket(int fd) const {
  std::array<char, 32> protocol{};
  const std::string link = fmt::format("/proc/{}/fd/{}", thread_, fd);
  return ::getxattr(link.c_str(), "system.sockprotoname", protocol.data(), protocol.size() - 1) > 0 &&
         std::string_view(protocol.data()).starts_with("UDP");
}

std::string Caller::program_name() const {
  std::array<char, PATH_MAX> buffer{};
  if (::readlink(fmt::format("/proc/{}/exe", thread_).c_str(), buffer.data(), buffer.size() - 1) < 0) return {};
  const std::string_view path(buffer.data());
  return std::string(path.substr(path.rfind('/') + 1));
}

Fd Caller::open_network_table(std::string_view name) const {
  return Fd(::open(fmt::format("/proc/{}/net/{}", thread_, name).c_str(), O_RDONLY | O_CLOEXEC));
}

}  // namespace glovebox::executor
