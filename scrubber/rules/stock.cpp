#include "scrubber/rules/stock.h"

#include <span>

#include "core/embedded.h"

namespace glovebox::embedded {
// The packed rules, then their serialized keyword index.
std::span<const EmbeddedFile> scrubber_rules();
}  // namespace glovebox::embedded

namespace glovebox::scrubber {

std::vector<Rule> stock_rules() { return unpack_rules(embedded::scrubber_rules()[0].content); }

const Catalog& stock_catalog() {
  static const Catalog catalog(matchers_for(stock_rules()), embedded::scrubber_rules()[1].content);
  return catalog;
}

}  // namespace glovebox::scrubber
