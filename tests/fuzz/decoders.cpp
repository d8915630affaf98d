// Any bytes pass through the decoders without a fault, and how they are split makes no difference.
#include <cstdint>
#include <random>

#include "require.h"
#include "scrubber/scrubber.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace glovebox::scrubber;
  // seeds.py plants this value.
  static const Scrubber scrubber({.own_secrets = {"a known value, 0123456789"}});
  std::string_view text(reinterpret_cast<const char*>(data), size);
  const Cleaned whole = scrubber.clean(text);

  // The splits follow from the input, so that a saved input fails again.
  std::minstd_rand random(static_cast<std::uint32_t>(std::hash<std::string_view>()(text)));
  const std::size_t longest = std::size_t{2} << (random() % 10);
  Scrubber::Stream stream = scrubber.stream();
  std::string joined;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, random() % longest);
    joined += stream.write(piece).bytes();
    text.remove_prefix(piece.size());
  }
  joined += stream.finish().bytes();

  require(!stream.failed(), "scrubbing succeeds");
  require(joined == whole.text.bytes(), "any split gives the same text");
  require(stream.secrets().size() == whole.secrets.size(), "any split gives the same secrets");
  return 0;
}
