#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/fd.h"

namespace glovebox::executor {

// A thread of the job that waits in a system call. Whatever cannot be read is absent. Its id may have passed to another
// process, so nothing read here counts until the call is known to be waiting still.
class Caller {
 public:
  explicit Caller(pid_t thread) : thread_(thread) {}

  [[nodiscard]] std::optional<std::string> bytes_at(std::uint64_t address, std::size_t size) const;
  // Whole or not at all, since the start of a secret could pass the scrubber.
  [[nodiscard]] std::optional<std::string> path_at(std::uint64_t address) const;

  [[nodiscard]] bool is_udp_socket(int fd) const;
  [[nodiscard]] std::string program_name() const;
  // One of the kernel's tables for the sandbox's network, such as `tcp`. It stays readable after the job.
  [[nodiscard]] Fd open_network_table(std::string_view name) const;

 private:
  [[nodiscard]] std::string read_up_to(std::uint64_t address, std::size_t size) const;

  pid_t thread_;
};

}  // namespace glovebox::executor
