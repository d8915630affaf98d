// Any bytes, taken as a file, are unpacked without a fault, and what is rebuilt can be unpacked again.
#include <cstdint>

#include "require.h"
#include "scrubber/files.h"

namespace glovebox::scrubber {
namespace {

// Stands in for the scanner, so that the time goes to the containers. seeds.py plants this word.
std::optional<std::string> remove_word(std::string_view text, Counting /*counting*/) {
  constexpr std::string_view kWord = "PLANTED";
  std::string out(text);
  for (std::size_t at = out.find(kWord); at != std::string::npos; at = out.find(kWord, at)) {
    out.replace(at, kWord.size(), "[gone!]");
  }
  return out;
}

void check(std::string_view content) {
  Expansion small{.bytes = std::size_t{1} << 20, .members = 100};
  const RewrittenFile file = rewrite_file(content, remove_word, &small);
  require(file.withheld.empty() || file.content.empty(), "a withheld file has no content");
  require(file.withheld != "The file could not be scrubbed.", "a reason names its cause");
  if (!file.withheld.empty() || file.content == content) return;
  const RewrittenFile again = rewrite_file(file.content, remove_word);
  require(again.withheld.empty(), "a rebuilt file can be read");
  require(again.content == file.content, "a rebuilt file is clean");
}

}  // namespace
}  // namespace glovebox::scrubber

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  glovebox::scrubber::check({reinterpret_cast<const char*>(data), size});
  return 0;
}
