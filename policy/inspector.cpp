#include "policy/inspector.h"

#include <algorithm>
#include <optional>
#include <string>
#include <tuple>

#include "policy/comments.h"
#include "policy/rules.h"

namespace glovebox::policy {
namespace {

// Where the clause's first pattern matches, if all of them match.
std::optional<ByteRange> match(const Clause& clause, std::string_view language, std::string_view code) {
  if (!clause.language.empty() && clause.language != language) return std::nullopt;
  std::optional<ByteRange> first;
  for (const Pattern& pattern : clause.all) {
    const std::optional<ByteRange> found = pattern.find(code);
    if (!found) return std::nullopt;
    if (!first) first = found;
  }
  return first;
}

// A match alone, such as `exec(`, tells a reader little.
ByteRange with_its_line(std::string_view code, ByteRange match) {
  constexpr std::size_t kContextBytes = 120;
  const std::string_view before = utf8_tail(code.substr(0, match.begin), kContextBytes);
  const std::string_view after = utf8_head(code.substr(match.end), kContextBytes);
  return {match.begin - before.size() + (before.rfind('\n') + 1), match.end + std::min(after.find('\n'), after.size())};
}

}  // namespace

std::vector<Finding> Inspector::inspect(std::string_view language, std::string_view code) const {
  const std::string bare = blank_comments(language, code);
  std::vector<Finding> findings;
  for (const Rule& rule : code_rules()) {
    for (const Clause& clause : rule.any) {
      const std::optional<ByteRange> evidence = match(clause, language, bare);
      if (!evidence) continue;
      Finding& finding = findings.emplace_back(rule.finding);
      finding.evidence = with_its_line(code, *evidence);
      finding.line = 1 + std::ranges::count(code.substr(0, evidence->begin), '\n');
      break;
    }
  }
  std::ranges::sort(findings, {},
                    [](const Finding& finding) { return std::tie(finding.evidence.begin, finding.rule); });
  return findings;
}

Inspection Inspector::examine(std::string_view language, std::string_view code,
                              std::span<const InputFile> /*files*/) const {
  // Patterns over text resolve no names.
  return {.findings = inspect(language, code), .complete = false};
}

}  // namespace glovebox::policy
