// Secrets made up at run time, and ways of printing them.
#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "scrubber/scrubber.h"

namespace glovebox::scrubber {

inline constexpr const char* kGithubMarker = "[REDACTED:github-token]";
inline constexpr const char* kKeyMarker = "[REDACTED:private-key]";

struct Sample {
  std::string before;
  std::string secret;
  std::string after;

  [[nodiscard]] std::string text() const { return before + secret + after; }
};

class Generator {
 public:
  explicit Generator(std::uint32_t seed = 1) : random_(seed) {}

  // Fills each `{alphabet:length}` of a rule's template. `<<` and `>>` enclose the secret, if it is not the whole.
  Sample sample(std::string_view pattern);
  std::string text(std::string_view pattern) { return sample(pattern).text(); }
  std::string github_token() { return text("ghp_{alnum:36}"); }
  std::string bytes(std::size_t count);

 private:
  std::mt19937 random_;
};

struct Encoding {
  std::string name;
  std::string (*apply)(std::string_view);
};
const std::vector<Encoding>& encodings();

std::string json_escaped(std::string_view text);
std::string utf16(std::string_view ascii);
std::string wrapped(std::string_view text, std::size_t width, std::string_view line_end = "\n");
std::string armoured(std::string_view label, std::string_view body);
std::string replaced(std::string text, std::string_view from, std::string_view to);
std::string repeated(std::string_view text, std::size_t times);

// These use one scrubber, whose fingerprint of a secret is the secret in hex.
const Scrubber& shared_scrubber();
std::string scrub(std::string_view text);
std::string scrub_in_pieces(std::string_view text, const std::vector<std::size_t>& sizes,
                            const Scrubber& scrubber = shared_scrubber());

}  // namespace glovebox::scrubber
