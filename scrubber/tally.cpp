#include "scrubber/tally.h"

#include "core/crypto.h"

namespace glovebox::scrubber {

const Secret& Tally::add(const std::string& rule, std::string_view secret) {
  std::string digest = sha256({rule, ":", secret});
  if (distinct_.size() < kMostDistinctSecrets || distinct_.contains(digest)) {
    return count(distinct_, std::move(digest), {.rule = rule}, secret);
  }
  return count(overflow_, rule, {.rule = rule}, std::nullopt);
}

const Secret& Tally::add_known(const std::string& rule, const std::string& key, const std::string& name,
                               std::string_view value) {
  return count(known_, rule + ':' + key, {.rule = rule, .name = name}, value);
}

const Secret& Tally::count(Index& index, std::string key, Secret blank, std::optional<std::string_view> secret) {
  auto entry = index.find(key);
  if (entry == index.end()) {
    if (secret && *fingerprint_) blank.fingerprint = (*fingerprint_)(*secret);
    secrets_.push_back(std::move(blank));
    entry = index.emplace(std::move(key), secrets_.size() - 1).first;
  }
  Secret& counted = secrets_[entry->second];
  ++counted.count;
  return counted;
}

}  // namespace glovebox::scrubber
