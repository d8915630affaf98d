// Counts the secrets taken out of one text, in bounded memory.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/finding.h"

namespace glovebox::scrubber {

// Further secrets are counted by rule, in entries with no fingerprint.
inline constexpr std::size_t kMostDistinctSecrets = 256;

class Tally {
 public:
  using Fingerprinter = std::function<std::string(std::string_view)>;

  // `fingerprint` may be empty, and must outlive the tally.
  explicit Tally(const Fingerprinter& fingerprint) : fingerprint_(&fingerprint) {}

  void add(const std::string& rule, std::string_view secret);

  // In the order in which they first appeared.
  [[nodiscard]] const std::vector<Secret>& secrets() const { return secrets_; }

 private:
  const Fingerprinter* fingerprint_;
  std::vector<Secret> secrets_;
  std::map<std::string, std::size_t> distinct_;  // by digest, so that no secret is kept
  std::map<std::string, std::size_t> overflow_;  // by rule
};

}  // namespace glovebox::scrubber
