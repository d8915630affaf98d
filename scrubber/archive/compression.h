// One compressed stream: gzip, bzip2, xz or zstd. Everything here throws Refusal.
#pragma once

#include <string>
#include <string_view>

#include "scrubber/archive/container.h"

namespace glovebox::scrubber {

struct Decompressed {
  std::string content;
  Leftovers leftovers;
};

// The result refers to `bytes`.
Decompressed decompress(Format format, std::string_view bytes, Meter& meter);

std::string compress(Format format, std::string_view content);

}  // namespace glovebox::scrubber
