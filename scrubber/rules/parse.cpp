#include "scrubber/rules/parse.h"

#include <algorithm>

#include "scrubber/characters.h"
#include "scrubber/detect/detectors.h"
#include "scrubber/match/keywords.h"
#include "scrubber/match/pattern.h"

namespace glovebox::scrubber {
namespace {

constexpr std::size_t kShortestKeyword = 3;
constexpr std::size_t kLongestBefore = 256;

template <typename T>
bool read(const toml::node& node, T& field) {
  const auto value = node.value_exact<T>();
  if (value) field = *value;
  return value.has_value();
}

bool read(const toml::node& node, std::vector<std::string>& field) {
  const toml::array* array = node.as_array();
  return array != nullptr &&
         std::all_of(array->begin(), array->end(), [&](const auto& each) { return read(each, field.emplace_back()); });
}

bool read(const toml::node& node, std::size_t& field) {
  std::int64_t number = 0;
  if (!read(node, number) || number < 0) return false;
  field = static_cast<std::size_t>(number);
  return true;
}

bool read(const toml::node& node, Kind& field) {
  std::string name;
  if (!read(node, name)) return false;
  field = name == "context" ? Kind::kContext : Kind::kProvider;
  return name == "context" || name == "provider";
}

bool read_field(std::string_view key, const toml::node& node, Rule& rule) {
  if (key == "id") return read(node, rule.id);
  if (key == "description") return read(node, rule.description);
  if (key == "kind") return read(node, rule.kind);
  if (key == "keywords") return read(node, rule.keywords);
  if (key == "any_case") return read(node, rule.any_case);
  if (key == "pattern") return read(node, rule.pattern);
  if (key == "detector") return read(node, rule.detector);
  if (key == "before") return read(node, rule.before);
  if (key == "random") return read(node, rule.random);
  if (key == "samples") return read(node, rule.samples);
  if (key == "near_misses") return read(node, rule.near_misses);
  return false;
}

Expected<void> check(const Rule& rule, Author author) {
  const bool stock = author == Author::kStock;
  const auto fits_id = [](char c) { return is_lower(c) || is_digit(c) || c == '-'; };
  if (rule.id.empty() || rule.id.size() > kLongestRuleId || !std::ranges::all_of(rule.id, fits_id)) {
    return fail("the id must be 1 to {} of a-z, 0-9 and -", kLongestRuleId);
  }
  const auto fits_keyword = [](std::string_view keyword) {
    return keyword.size() >= kShortestKeyword && keyword.size() <= kLongestKeyword && !contains(keyword, "\n");
  };
  if ((stock && rule.keywords.empty()) || !std::ranges::all_of(rule.keywords, fits_keyword)) {
    return fail("it needs keywords, each {} to {} bytes on one line", kShortestKeyword, kLongestKeyword);
  }
  if (rule.before > kLongestBefore) return fail("`before` may be at most {}", kLongestBefore);
  if (!stock && (rule.pattern.empty() || !rule.detector.empty()))
    return fail("it needs a pattern, and can have no detector");
  if (stock && (rule.description.empty() || rule.samples.empty() || rule.near_misses.empty())) {
    return fail("it needs a description, samples and near_misses");
  }
  if (rule.pattern.empty() == rule.detector.empty()) return fail("it needs either a pattern or a detector");
  if (rule.detector.empty()) return check_pattern(rule);
  if (detector_named(rule.detector) == nullptr) return fail("there is no detector named `{}`", rule.detector);
  return {};
}

}  // namespace

bool read_strings(const toml::node& node, std::vector<std::string>& strings) { return read(node, strings); }

Expected<Rule> read_rule(const toml::table& table, Author author) {
  Rule rule{.before = author == Author::kOperator ? kLongestBefore : 0};
  for (const auto& [key, node] : table) {
    if (!read_field(key.str(), node, rule)) return fail("the field `{}` is unknown or has a wrong value", key.str());
  }
  if (const auto checked = check(rule, author); !checked) return pass_on(checked);
  // A passage may be several lines, and `^` and `$` are to mean the same there.
  if (author == Author::kOperator) rule.pattern.insert(0, "(?m)");
  return rule;
}

Expected<void> parse_rules(std::string_view toml, std::string_view file_name, std::vector<Rule>& rules) {
  toml::table file;
  try {
    file = toml::parse(toml);
  } catch (const toml::parse_error& error) {
    return fail("{}:{}: {}", file_name, error.source().begin.line, error.description());
  }
  const toml::array* entries = file["rule"].as_array();
  if (file.size() != 1 || entries == nullptr || !entries->is_array_of_tables()) {
    return fail("{}: a rule file holds [[rule]] tables and nothing else", file_name);
  }
  for (const toml::node& entry : *entries) {
    const toml::table& table = *entry.as_table();
    auto rule = read_rule(table, Author::kStock);
    if (rule && std::ranges::find(rules, rule->id, &Rule::id) != rules.end()) rule = fail("another rule has this id");
    if (!rule) {
      return fail("{}:{}: rule `{}`: {}", file_name, table.source().begin.line, table["id"].value_or(std::string()),
                  rule.error().message);
    }
    rules.push_back(std::move(*rule));
  }
  return {};
}

}  // namespace glovebox::scrubber
