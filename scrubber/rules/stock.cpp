#include "scrubber/rules/stock.h"

#include <span>

#include "core/crypto.h"
#include "core/embedded.h"
#include "core/encoding.h"
#include "scrubber/rules/stock_list.h"

namespace glovebox::embedded {
// The packed rules, then their serialized keyword index.
std::span<const EmbeddedFile> scrubber_rules();
}  // namespace glovebox::embedded

namespace glovebox::scrubber {

std::vector<Rule> stock_rules() { return unpack_rules(embedded::scrubber_rules()[0].content); }

std::string list_stock_rules() {
  std::string list = fmt::format("sha256 {}\n", to_hex(sha256({embedded::scrubber_rules()[0].content})));
  for (const Rule& rule : stock_rules()) list += rule.id + "\n";
  return list;
}

const Catalog& stock_catalog() {
  static const Catalog catalog(matchers_for(stock_rules()), embedded::scrubber_rules()[1].content);
  return catalog;
}

}  // namespace glovebox::scrubber
