// Scrubs the content of a file, of any format, looking inside archives and compressed files.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "scrubber/expansion.h"

namespace glovebox::scrubber {

// Whether the secrets of a text are counted. They are not when it is a second view of one that was.
enum class Counting { kOn, kOff };

// Gives the bytes with a marker for each secret. Gives nothing if scrubbing fails.
using Rewrite = std::function<std::optional<std::string>(std::string_view, Counting)>;

struct RewrittenFile {
  std::string content;
  std::string withheld;  // if not empty, why there is no content; it quotes nothing of the file
};

// As many of a file's first bytes as `is_container` can use. Ten are enough for all but tar.
inline constexpr std::size_t kContainerSignatureBytes = 512;

// Whether a file that starts so is compressed or an archive, and so cannot be scrubbed as a stream.
bool is_container(std::string_view first_bytes);

// A file with no secret comes back byte for byte. What it unpacks to is taken from `shared`, if that is given.
// Does not throw.
RewrittenFile rewrite_file(std::string_view content, const Rewrite& rewrite, Expansion* shared = nullptr);

}  // namespace glovebox::scrubber
