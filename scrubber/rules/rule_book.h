// An operator's rules, allow entries and packs, read and checked but not yet ready to search with.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "scrubber/rules/operator_rules.h"
#include "scrubber/rules/rule.h"
#include "scrubber/sources.h"

namespace re2 {
class RE2;
}

namespace glovebox::scrubber {

// Text that looks like a secret and is to be left alone.
struct Allowance {
  std::shared_ptr<const re2::RE2> pattern;  // may be null
  std::vector<std::string> values;
  std::vector<std::string> rules;  // empty for all
  std::string place;               // FILE:LINE

  // Never a known value.
  [[nodiscard]] bool covers(const Find& find) const;
};

struct PlacedRule {
  Rule rule;
  std::string place;  // FILE:LINE
};

struct RuleBook {
  std::vector<PlacedRule> rules;
  std::vector<Allowance> allowances;
  std::set<std::string, std::less<>> packs;
  std::string digest;  // of the rule files
};

Expected<RuleBook> read_rule_book(const RuleSettings& settings);

}  // namespace glovebox::scrubber
