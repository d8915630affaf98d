#pragma once

#include <span>
#include <string_view>

namespace glovebox {

// A file that `glovebox_embed` built into the program. Its content is 64-byte aligned and followed by a NUL.
struct EmbeddedFile {
  std::string_view name;
  std::string_view content;
};

}  // namespace glovebox
