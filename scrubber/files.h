// Scrubs the content of a file, of any format.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace glovebox::scrubber {

// Gives the bytes with a marker for each secret, and counts those secrets. Gives nothing if scrubbing fails.
using Rewrite = std::function<std::optional<std::string>(std::string_view)>;

struct RewrittenFile {
  std::string content;
  std::string withheld;  // if not empty, why there is no content; it quotes nothing of the file
};

// Does not throw.
RewrittenFile rewrite_file(std::string_view content, const Rewrite& rewrite);

}  // namespace glovebox::scrubber
