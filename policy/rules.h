// The code rules of rules.toml, which is built into the program.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/finding.h"

namespace glovebox::policy {

// An RE2 pattern over bytes, compiled when it is first used. Thread-safe.
class Pattern {
 public:
  explicit Pattern(std::string source);

  // The first match. Throws Failure if the pattern is not valid.
  [[nodiscard]] std::optional<ByteRange> find(std::string_view text) const;

 private:
  struct Lazy;
  std::shared_ptr<Lazy> lazy_;
};

struct Clause {
  std::string language;  // empty: any
  std::vector<Pattern> all;
};

struct Rule {
  Finding finding;  // without a place
  std::vector<Clause> any;
};

const std::vector<Rule>& code_rules();
std::string_view code_rules_text();

}  // namespace glovebox::policy
