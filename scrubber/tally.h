// Counts the secrets taken out of one text, in bounded memory.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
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

  // Both return the entry, which lasts until the next call.
  const Secret& add(const std::string& rule, std::string_view secret);
  // A configured value has an entry of its own however many other secrets there are. `key` tells values apart.
  const Secret& add_known(const std::string& rule, const std::string& key, const std::string& name,
                          std::string_view value);

  // In the order in which they first appeared.
  [[nodiscard]] const std::vector<Secret>& secrets() const { return secrets_; }

 private:
  using Index = std::map<std::string, std::size_t>;

  const Secret& count(Index& index, std::string key, Secret blank, std::optional<std::string_view> secret);

  const Fingerprinter* fingerprint_;
  std::vector<Secret> secrets_;
  Index distinct_;  // by digest, so that no secret is kept
  Index overflow_;  // by rule
  Index known_;     // by rule and key
};

}  // namespace glovebox::scrubber
