// What an operator adds to the stock rules, and exempts from them. docs/secrets.md describes the settings.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "core/error.h"

namespace glovebox::scrubber {

struct Sources;

struct RuleSettings {
  std::filesystem::path config;  // a glovebox.toml, whose `[scrubber]` is read; may be empty
  // In addition to those that it names.
  std::vector<std::string> rule_files;
  std::vector<std::string> packs;
};

// Immutable and thread-safe.
class OperatorRules {
 public:
  // Also tries each rule's samples and near misses. An error names the file, the line and the rule.
  static Expected<std::shared_ptr<const OperatorRules>> load(const RuleSettings& settings);

  virtual ~OperatorRules() = default;

  // These rules must outlive `sources`.
  virtual void add_to(Sources& sources) const = 0;

  // Changes whenever one of the rule files does.
  [[nodiscard]] virtual std::string digest() const = 0;
};

}  // namespace glovebox::scrubber
