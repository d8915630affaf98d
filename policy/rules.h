// The code rules of rules.toml, which is built into the program. docs/code-rules.md describes the format.
#pragma once

#include <bitset>
#include <functional>
#include <map>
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

  // Where the first match begins. Throws Failure if the pattern is not valid.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view text) const;

 private:
  struct Lazy;
  std::shared_ptr<Lazy> lazy_;
};

// What a step of a program is, or where a value came from: one bit for each trait of rules.toml.
using Traits = std::bitset<128>;

// A test of one step. Every part that is given must hold.
struct Clause {
  Traits is;                 // the step has one of these
  std::vector<Traits> from;  // its inputs have one of each
  std::vector<Traits> near;  // the program has one of each, anywhere
  Traits without;            // and none of these
  std::optional<Pattern> text;
  std::optional<Pattern> unless;

  Traits gives;                     // for a trait's clause
  std::optional<std::size_t> rule;  // for a rule's
};

struct Rule {
  Finding finding;  // without a place
};

struct CodeRules {
  std::vector<Rule> rules;
  std::vector<Clause> clauses;  // in the file's order, so that a trait may build on those above it
  std::map<std::string, std::vector<std::size_t>, std::less<>> by_subject;
  std::vector<std::size_t> for_any_subject;
  std::map<std::string, Traits, std::less<>> traits;
  Traits flowing;  // those that a step passes on to its result

  // Throws Failure if there is none of that name.
  [[nodiscard]] Traits trait(std::string_view name) const;
  // The clauses to try on a step, in order. Empty if no clause names its subject.
  [[nodiscard]] std::vector<std::size_t> clauses_for(std::string_view subject) const;
};

const CodeRules& indexed_code_rules();
const std::vector<Rule>& code_rules();
std::string_view code_rules_text();

}  // namespace glovebox::policy
