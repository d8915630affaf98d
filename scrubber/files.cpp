#include "scrubber/files.h"

#include "scrubber/characters.h"

namespace glovebox::scrubber {
namespace {

// Whether a marker would shift offsets or break an encoding. A PDF may be all ASCII and still holds offsets.
bool is_binary(std::string_view content) {
  return content.starts_with("%PDF-") ||
         std::ranges::any_of(content, [](char c) { return is_control(c) && !is_one_of(c, "\t\n\r\f\v\a\b\x1b"); });
}

}  // namespace

RewrittenFile rewrite_file(std::string_view content, const Rewrite& rewrite) {
  auto out = rewrite(content);
  if (!out) return {{}, "The file could not be scrubbed."};
  if (*out != content && is_binary(content)) {
    return {{}, "The file holds a secret, and is in a binary format that a rewrite would damage."};
  }
  return {std::move(*out), {}};
}

}  // namespace glovebox::scrubber
