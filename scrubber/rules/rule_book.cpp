#include "scrubber/rules/rule_book.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/crypto.h"
#include "core/files.h"
#include "scrubber/match/known_values.h"
#include "scrubber/packs/packs.h"
#include "scrubber/rules/parse.h"
#include "scrubber/rules/stock.h"

namespace glovebox::scrubber {
namespace {

namespace fs = std::filesystem;

std::string place_of(const toml::node& node) {
  const toml::source_region& source = node.source();
  return fmt::format("{}:{}", source.path ? *source.path : "", source.begin.line);
}

bool is_known_value_rule(std::string_view id) { return id == kOwnSecretRule || id == kKnownSecretRule; }
bool is_built_in(std::string_view id) {
  return stock_catalog().has_rule(id) || is_pack_rule(id) || is_known_value_rule(id);
}

Expected<toml::table> parse(const std::string& text, const fs::path& path) {
  try {
    return toml::parse(without_bom(text), path.string());
  } catch (const toml::parse_error& error) {
    return fail("{}:{}: {}", path.string(), error.source().begin.line, error.description());
  }
}

Expected<Allowance> read_allowance(const toml::table& table) {
  Allowance allowance{.place = place_of(table)};
  for (const auto& [key, node] : table) {
    if (key == "pattern" && node.is_string()) {
      RE2::Options options(RE2::Quiet);
      options.set_encoding(RE2::Options::EncodingLatin1);
      allowance.pattern = std::make_shared<RE2>(node.as_string()->get(), options);
      if (!allowance.pattern->ok()) return fail("the pattern does not compile: {}", allowance.pattern->error());
      continue;
    }
    const bool understood = (key == "values" && read_strings(node, allowance.values)) ||
                            (key == "rules" && read_strings(node, allowance.rules) && !allowance.rules.empty()) ||
                            (key == "description" && node.is_string());
    if (!understood) return fail("the field `{}` is unknown or has a wrong value", key.str());
  }
  if (!allowance.pattern && allowance.values.empty()) return fail("it needs a pattern or values");
  if (std::ranges::count(allowance.values, "") > 0) return fail("a value may not be empty");
  return allowance;
}

class Reader {
 public:
  Expected<RuleBook> read(const RuleSettings& settings) {
    if (const auto done = read_config(settings.config); !done) return pass_on(done);
    for (const std::string& path : settings.rule_files) {
      if (const auto done = read_rule_file(path); !done) return pass_on(done);
    }
    for (const std::string& name : settings.packs) {
      if (const auto done = add_pack(name); !done) return pass_on(done);
    }
    for (const Allowance& allowance : book_.allowances) {
      for (const std::string& id : allowance.rules) {
        if (is_known_value_rule(id)) return fail("{}: allow: a known value cannot be allowed", allowance.place);
        if (!is_built_in(id) && own_rule(id) == nullptr) {
          return fail("{}: allow: there is no rule `{}`", allowance.place, id);
        }
      }
    }
    return std::move(book_);
  }

 private:
  Expected<void> read_config(const fs::path& config) {
    if (config.empty()) return {};
    const auto root = read_file(config).and_then([&](const std::string& text) { return parse(text, config); });
    if (!root) return pass_on(root);
    const toml::node* section = root->get("scrubber");
    if (section == nullptr) return {};
    if (!section->is_table()) return fail("{}: scrubber must be a table", place_of(*section));
    for (const auto& [key, node] : *section->as_table()) {
      if (auto done = read_setting(key.str(), node, config.parent_path()); !done) return done;
    }
    return {};
  }

  Expected<void> read_setting(std::string_view key, const toml::node& node, const fs::path& folder) {
    if (key == "rule" || key == "allow") return read_entries(key, node);
    if (key != "packs" && key != "rule_files") {
      return fail("{}: scrubber.{}: unknown key; there are packs, rule_files, rule and allow", place_of(node), key);
    }
    std::vector<std::string> names;
    if (!read_strings(node, names)) return fail("{}: scrubber.{}: must be a list of strings", place_of(node), key);
    for (const std::string& name : names) {
      if (const auto done = key == "packs" ? add_pack(name) : read_rule_file(folder / name); !done) {
        return fail("{}: scrubber.{}: {}", place_of(node), key, done.error().message);
      }
    }
    return {};
  }

  Expected<void> read_rule_file(const fs::path& path) {
    const auto text = read_file(path);
    if (!text) return pass_on(text);
    // One file may be named both in the settings and on the command line.
    if (!texts_.insert(*text).second) return {};
    book_.digest = sha256({book_.digest, *text});
    const auto root = parse(*text, path);
    if (!root) return pass_on(root);
    for (const auto& [key, node] : *root) {
      if (key != "rule" && key != "allow") {
        return fail("{}: {}: a rule file holds [[rule]] and [[allow]] tables and nothing else", place_of(node),
                    key.str());
      }
      if (auto done = read_entries(key.str(), node); !done) return done;
    }
    return {};
  }

  Expected<void> read_entries(std::string_view key, const toml::node& list) {
    if (!list.is_array() || !(list.as_array()->empty() || list.is_array_of_tables())) {
      return fail("{}: each `{}` must be a table in double brackets", place_of(list), key);
    }
    for (const toml::node& entry : *list.as_array()) {
      const toml::table& table = *entry.as_table();
      if (const auto done = key == "rule" ? add_rule(table) : add_allowance(table); !done) {
        const std::string id = key == "rule" ? fmt::format(" `{}`", table["id"].value_or(std::string())) : "";
        return fail("{}: {}{}: {}", place_of(table), key, id, done.error().message);
      }
    }
    return {};
  }

  Expected<void> add_rule(const toml::table& table) {
    Expected<Rule> rule = read_rule(table, Author::kOperator);
    if (!rule) return pass_on(rule);
    if (is_built_in(rule->id)) return fail("a built-in rule has this id");
    if (const PlacedRule* other = own_rule(rule->id)) return fail("the rule at {} has this id", other->place);
    book_.rules.push_back({std::move(*rule), place_of(table)});
    return {};
  }

  Expected<void> add_allowance(const toml::table& table) {
    Expected<Allowance> allowance = read_allowance(table);
    if (!allowance) return pass_on(allowance);
    book_.allowances.push_back(std::move(*allowance));
    return {};
  }

  Expected<void> add_pack(const std::string& name) {
    if (pack_named(name) == nullptr) {
      return fail("there is no pack `{}`; the packs are {}", name, fmt::join(pack_names(), ", "));
    }
    book_.packs.insert(name);
    return {};
  }

  [[nodiscard]] const PlacedRule* own_rule(std::string_view id) const {
    const auto found = std::ranges::find_if(book_.rules, [&](const PlacedRule& each) { return each.rule.id == id; });
    return found == book_.rules.end() ? nullptr : &*found;
  }

  RuleBook book_;
  std::set<std::string> texts_;
};

}  // namespace

bool Allowance::covers(const Find& find) const {
  if (find.matcher->kind() == Kind::kKnownValue || find.secret.empty()) return false;
  if (!rules.empty() && std::ranges::count(rules, find.matcher->id()) == 0) return false;
  return std::ranges::count(values, find.secret) > 0 || (pattern && RE2::FullMatch(find.secret, *pattern));
}

Expected<RuleBook> read_rule_book(const RuleSettings& settings) { return Reader().read(settings); }

}  // namespace glovebox::scrubber
