#pragma once

#include <string>
#include <utility>
#include <vector>

#include "scrubber/match/matcher.h"

namespace glovebox::scrubber {

// Gives the finds of a `Search` their rule and kind. It has no keywords, so it is never asked to confirm one.
class Label final : public Matcher {
 public:
  Label(std::string id, Kind kind) : Matcher(std::move(id), kind, {}) {}

  std::size_t confirm(const Candidate& candidate, std::vector<Match>& /*matches*/) const override {
    return candidate.text.size();
  }
};

}  // namespace glovebox::scrubber
