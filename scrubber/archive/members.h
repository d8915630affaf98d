// The members of a tar or zip archive. Everything here throws Refusal.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scrubber/archive/container.h"

namespace glovebox::scrubber {

// All that a rebuilt archive keeps of a member, so that no text can pass unscrubbed.
struct Member {
  std::string name;
  std::string link;  // the target of a symbolic or hard link
  std::string user;
  std::string group;
  bool is_hard_link = false;
  bool is_compressed = false;
  std::uint32_t mode = 0100644;  // with its type
  std::int64_t uid = 0;
  std::int64_t gid = 0;
  std::int64_t modified = 0;
  std::uint64_t device = 0;

  std::string_view header;              // in a tar: every byte between the content before and its own
  std::string_view stored;              // its content, where the archive holds it as it is
  std::optional<std::string> unpacked;  // its content otherwise

  [[nodiscard]] std::string_view content() const { return unpacked ? *unpacked : stored; }
};

struct Unpacked {
  std::vector<Member> members;
  Leftovers leftovers;
  bool has_prefix = false;  // data before a zip's first member, which a rebuild would lose
};

// The result refers to `bytes`.
Unpacked unpack(Format format, std::string_view bytes, Meter& meter);

std::string pack(Format format, std::vector<Member> members);

}  // namespace glovebox::scrubber
