// A set of matchers with one index of their keywords. Sets from different sources are scanned side by side, so that
// adding one never recompiles another.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "scrubber/match/keywords.h"
#include "scrubber/match/matcher.h"

namespace glovebox::scrubber {

using Matchers = std::vector<std::unique_ptr<Matcher>>;

// The rules must have passed `parse_rules`.
Matchers matchers_for(const std::vector<Rule>& rules);

// Immutable and thread-safe.
class Catalog {
 public:
  struct Owner {
    std::size_t matcher;
    std::size_t keyword_size;
  };

  // There must be at least one matcher. Throws Failure.
  explicit Catalog(Matchers matchers, std::string_view serialized_index = {});

  [[nodiscard]] const KeywordIndex& index() const { return index_; }
  [[nodiscard]] const Owner& owner_of(const KeywordHit& hit) const { return owners_[hit.keyword]; }
  [[nodiscard]] const Matcher& matcher(std::size_t place) const { return *matchers_[place]; }
  [[nodiscard]] bool has_rule(std::string_view id) const { return ids_.contains(id); }

 private:
  Matchers matchers_;
  KeywordIndex index_;
  std::vector<Owner> owners_;
  std::unordered_set<std::string_view> ids_;
};

}  // namespace glovebox::scrubber
