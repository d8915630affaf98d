// Expected failures are values (`Expected`). Exceptions (`Failure`) are for broken infrastructure.
#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <tl/expected.hpp>
#include <utility>

namespace glovebox {

// A sentence that names the cause. It may quote the input, so it is raw text until it has been scrubbed.
struct Error {
  std::string message;
};

template <typename T>
using Expected = tl::expected<T, Error>;

template <typename... Args>
[[nodiscard]] tl::unexpected<Error> fail(fmt::format_string<Args...> format, Args&&... args) {
  return tl::unexpected<Error>(Error{fmt::format(format, std::forward<Args>(args)...)});
}

// Hands an error up to a caller with another value type.
template <typename T>
[[nodiscard]] tl::unexpected<Error> pass_on(const Expected<T>& failed) {
  return tl::unexpected<Error>(failed.error());
}

// The host, a service or the configuration does not let the work go on.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline std::string errno_text(int code = errno) { return std::generic_category().message(code); }

[[noreturn]] inline void throw_errno(std::string_view action, int code = errno) {
  throw Failure(fmt::format("{}: {}", action, errno_text(code)));
}

// For callers to whom an error leaves no way to go on.
template <typename T>
T or_throw(Expected<T> value) {
  if (!value) throw Failure(value.error().message);
  if constexpr (!std::is_void_v<T>) return std::move(*value);
}

}  // namespace glovebox
