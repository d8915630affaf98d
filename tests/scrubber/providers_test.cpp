#include <gtest/gtest.h>

#include <algorithm>

#include "core/text.h"
#include "scrubber/characters.h"
#include "scrubber/rules/stock.h"

namespace glovebox::scrubber {
namespace {

TEST(ProviderRules, CoverAtLeast250Formats) {
  EXPECT_GE(std::ranges::count(stock_rules(), Kind::kProvider, &Rule::kind), 250);
}

// A keyword that no sample holds could be misspelt, and its kind of token would go unseen.
TEST(ProviderRules, EveryKeywordOfAPatternOccursInASample) {
  for (const Rule& rule : stock_rules()) {
    if (rule.kind != Kind::kProvider || rule.pattern.empty()) continue;
    const auto folded = [&](const std::string& text) { return rule.any_case ? lower_ascii(text) : text; };
    for (const std::string& keyword : rule.keywords) {
      const auto holds = [&](const std::string& sample) { return contains(folded(sample), folded(keyword)); };
      EXPECT_TRUE(std::ranges::any_of(rule.samples, holds)) << rule.id << ": " << keyword;
    }
  }
}

}  // namespace
}  // namespace glovebox::scrubber
