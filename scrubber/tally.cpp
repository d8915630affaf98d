#include "scrubber/tally.h"

#include "core/crypto.h"

namespace glovebox::scrubber {

void Tally::add(const std::string& rule, std::string_view secret) {
  std::string digest = sha256({rule, ":", secret});
  if (const auto known = distinct_.find(digest); known != distinct_.end()) {
    ++secrets_[known->second].count;
  } else if (distinct_.size() < kMostDistinctSecrets) {
    secrets_.push_back({rule, *fingerprint_ ? (*fingerprint_)(secret) : std::string(), 1});
    distinct_.emplace(std::move(digest), secrets_.size() - 1);
  } else {
    const auto [entry, is_new] = overflow_.try_emplace(rule, secrets_.size());
    if (is_new) secrets_.push_back({rule, {}, 0});
    ++secrets_[entry->second].count;
  }
}

}  // namespace glovebox::scrubber
