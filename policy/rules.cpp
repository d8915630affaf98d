#include "policy/rules.h"

#include <re2/re2.h>
#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "core/embedded.h"
#include "core/error.h"

namespace glovebox::embedded {
std::span<const EmbeddedFile> policy_rules();
}

namespace glovebox::policy {
namespace {

using View = toml::node_view<const toml::node>;

// The keys that name subjects, and the mark that keeps each kind apart in the index.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kSubjectKeys = {
    {{"calls", ""}, {"commands", "$"}, {"members", "@"}, {"steps", "#"}}};

[[noreturn]] void broken(std::string_view what) { throw Failure(fmt::format("the code rules are broken: {}", what)); }

std::string text_of(View value, std::string_view what) {
  if (!value.is_string()) broken(fmt::format("{} must be a string", what));
  return value.as_string()->get();
}

const toml::array& list_of(View value, std::string_view what) {
  if (!value.is_array()) broken(fmt::format("{} must be a list", what));
  return *value.as_array();
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> words;
  for (std::size_t at = text.find_first_not_of(separators); at != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(separators, at);
    words.emplace_back(text.substr(at, end - at));
    at = text.find_first_not_of(separators, end);
  }
  return words;
}

class RuleFile {
 public:
  CodeRules read() && {
    for (const toml::node& node : list_of(root_["trait"], "trait")) read_trait(View(node));
    for (const toml::node& node : list_of(root_["rule"], "rule")) read_rule(View(node));
    return std::move(rules_);
  }

 private:
  void read_trait(View table) {
    Traits bit;
    bit.set(rules_.traits.size());
    if (!rules_.traits.emplace(text_of(table["name"], "name"), bit).second) broken("two traits have one name");
    if (table["flows"].value_or(false)) rules_.flowing |= bit;
    for (const toml::node& node : list_of(table["any"], "any")) {
      Clause& clause = read_clause(View(node));
      if (!clause.near.empty() || clause.without.any()) broken("only a rule may use near and without");
      clause.gives = bit;
    }
  }

  void read_rule(View table) {
    const std::optional<Severity> severity = from_name<Severity>(text_of(table["severity"], "severity"));
    if (!severity) broken("unknown severity");
    for (const toml::node& node : list_of(table["any"], "any")) read_clause(View(node)).rule = rules_.rules.size();
    rules_.rules.emplace_back().finding = {.rule = text_of(table["id"], "id"),
                                           .severity = *severity,
                                           .explanation = text_of(table["explanation"], "explanation"),
                                           .technique = text_of(table["technique"], "technique")};
  }

  Clause& read_clause(View table) {
    if (!table.is_table()) broken("a clause must be a table");
    const std::size_t index = rules_.clauses.size();
    Clause& clause = rules_.clauses.emplace_back();
    bool has_subject = false;
    for (const auto& [name, node] : *table.as_table()) {
      const std::string_view key = name.str();
      const std::string value = text_of(View(node), key);
      const auto* kind = std::ranges::find(kSubjectKeys, key, [](const auto& pair) { return pair.first; });
      if (kind == kSubjectKeys.end()) {
        read_condition(clause, key, value);
        continue;
      }
      has_subject = true;
      for (const std::string& subject : split(expand(value, "", ""), " \n")) {
        rules_.by_subject[std::string(kind->second) + subject].push_back(index);
      }
    }
    if (!has_subject && clause.is.none()) broken("a clause needs a subject or `is`");
    if (!has_subject) rules_.for_any_subject.push_back(index);
    return clause;
  }

  void read_condition(Clause& clause, std::string_view key, const std::string& value) const {
    if (key == "text" || key == "unless") {
      (key == "text" ? clause.text : clause.unless).emplace(expand(value, "(?:", ")"));
    } else if (key == "is" || key == "without") {
      (key == "is" ? clause.is : clause.without) = any_of(value);
    } else if (key == "from" || key == "near") {
      for (const std::string& group : split(value, " ")) {
        (key == "from" ? clause.from : clause.near).push_back(any_of(group));
      }
    } else {
      broken(fmt::format("a clause has the unknown key {}", key));
    }
  }

  [[nodiscard]] Traits any_of(std::string_view names) const {
    Traits traits;
    for (const std::string& name : split(names, "|")) traits |= rules_.trait(name);
    return traits;
  }

  // Puts each `{{name}}` fragment in place.
  [[nodiscard]] std::string expand(std::string source, std::string_view before, std::string_view after) const {
    for (std::size_t open = source.find("{{"); open != std::string::npos; open = source.find("{{", open)) {
      const std::string name = source.substr(open + 2, source.find("}}", open) - open - 2);
      source.replace(open, name.size() + 4,
                     fmt::format("{}{}{}", before, text_of(root_["fragments"][name], name), after));
    }
    return source;
  }

  const toml::table root_ = toml::parse(code_rules_text());
  CodeRules rules_;
};

}  // namespace

struct Pattern::Lazy {
  std::string source;
  std::once_flag once;
  std::optional<RE2> compiled;
};

Pattern::Pattern(std::string source) : lazy_(std::make_shared<Lazy>()) { lazy_->source = std::move(source); }

std::optional<std::size_t> Pattern::find(std::string_view text) const {
  std::call_once(lazy_->once, [this] {
    RE2::Options options;
    // As UTF-8, a stray byte would match nothing, and so would hide the line that holds it.
    options.set_encoding(RE2::Options::EncodingLatin1);
    options.set_never_capture(true);
    options.set_log_errors(false);
    // A long pattern is wrapped in the file, and writes a line break that it means as `\n`.
    std::erase(lazy_->source, '\n');
    lazy_->compiled.emplace("(?ms)" + lazy_->source, options);
  });
  const RE2& regex = *lazy_->compiled;
  if (!regex.ok()) broken(regex.error());

  re2::StringPiece found;
  if (!regex.Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, &found, 1)) return std::nullopt;
  return static_cast<std::size_t>(found.data() - text.data());
}

Traits CodeRules::trait(std::string_view name) const {
  const auto found = traits.find(name);
  if (found == traits.end()) broken(fmt::format("the trait {} is not defined above its use", name));
  return found->second;
}

std::vector<std::size_t> CodeRules::clauses_for(std::string_view subject) const {
  std::vector<std::size_t> found;
  const auto add = [&](std::string_view key) {
    const auto entry = by_subject.find(key);
    if (entry != by_subject.end()) found.insert(found.end(), entry->second.begin(), entry->second.end());
  };
  add(subject);
  if (subject.starts_with('$')) {
    add("$*");
  } else if (const std::size_t last_dot = subject.rfind('.'); last_dot != std::string_view::npos) {
    add(std::string(subject.starts_with('@') ? "@*" : "*").append(subject.substr(last_dot)));
    add(std::string(subject.substr(0, subject.find('.'))).append(".*"));
  }
  if (found.empty()) return found;
  found.insert(found.end(), for_any_subject.begin(), for_any_subject.end());
  std::ranges::sort(found);
  return found;
}

std::string_view code_rules_text() { return embedded::policy_rules().front().content; }

const std::vector<Rule>& code_rules() { return indexed_code_rules().rules; }

const CodeRules& indexed_code_rules() {
  static const CodeRules rules = RuleFile().read();
  return rules;
}

}  // namespace glovebox::policy
