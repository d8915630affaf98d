// What every kind of container shares: how it is recognised, limited and refused.
#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "scrubber/expansion.h"

namespace glovebox::scrubber {

enum class Format { kGzip, kBzip2, kXz, kZstd, kTar, kZip };

inline constexpr std::size_t kTarBlock = 512;
inline constexpr std::string_view kZipMemberSignature = "PK\3\4";

std::optional<Format> format_by_signature(std::string_view first_bytes);
// Also knows a zip that follows other data, as in a Python zip application.
std::optional<Format> format_of(std::string_view content);

// The 16-bit little-endian number at `at`, or 0 past the end.
std::size_t number_at(std::string_view bytes, std::size_t at);

// Withholds the whole file, from any depth. Its message is the reason, and so never holds a library's own.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

Refusal damaged(Format format);

// What a container holds besides its content.
struct Leftovers {
  std::string metadata;       // headers and comments, one to a line
  std::string_view trailing;  // what follows its end, without padding
};

std::string_view without_padding(std::string_view bytes);

// Counts what one file unpacks to. Throws Refusal at a limit.
class Meter {
 public:
  // `shared` may be null.
  explicit Meter(Expansion* shared) : shared_(shared) {}

  void add_member();
  // Refuses what a header announces, before the work is done.
  void expect(std::size_t bytes) const;
  void append(std::string& content, std::string_view bytes);

 private:
  Expansion left_ = kFileExpansion;
  Expansion* shared_;
};

}  // namespace glovebox::scrubber
