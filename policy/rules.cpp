#include "policy/rules.h"

#include <re2/re2.h>
#include <toml++/toml.h>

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

[[noreturn]] void broken(std::string_view what) { throw Failure(fmt::format("the code rules are broken: {}", what)); }

std::string text_of(View value, std::string_view what) {
  if (!value.is_string()) broken(fmt::format("{} must be a string", what));
  return value.as_string()->get();
}

const toml::array& list_of(View value, std::string_view what) {
  if (!value.is_array() || value.as_array()->empty()) broken(fmt::format("{} must be a list of something", what));
  return *value.as_array();
}

// Puts each `{{name}}` fragment in place, as a group.
std::string expand(std::string source, View fragments) {
  for (std::size_t open = source.find("{{"); open != std::string::npos; open = source.find("{{", open)) {
    const std::string name = source.substr(open + 2, source.find("}}", open) - open - 2);
    source.replace(open, name.size() + 4, fmt::format("(?:{})", text_of(fragments[name], name)));
  }
  return source;
}

Rule read_rule(View table, View fragments) {
  const std::optional<Severity> severity = from_name<Severity>(text_of(table["severity"], "severity"));
  if (!severity) broken("unknown severity");
  Rule rule{.finding = {.rule = text_of(table["id"], "id"),
                        .severity = *severity,
                        .explanation = text_of(table["explanation"], "explanation"),
                        .technique = text_of(table["technique"], "technique")}};
  for (const toml::node& node : list_of(table["any"], "any")) {
    Clause& clause = rule.any.emplace_back(Clause{.language = View(node)["language"].value_or("")});
    for (const toml::node& pattern : list_of(View(node)["all"], "all")) {
      clause.all.emplace_back(expand(text_of(View(pattern), "a pattern"), fragments));
    }
  }
  return rule;
}

std::vector<Rule> read_rules() {
  const toml::table root = toml::parse(embedded::policy_rules().front().content);
  std::vector<Rule> rules;
  for (const toml::node& node : list_of(root["rule"], "rule"))
    rules.push_back(read_rule(View(node), root["fragments"]));
  return rules;
}

}  // namespace

struct Pattern::Lazy {
  std::string source;
  std::once_flag once;
  std::optional<RE2> compiled;
};

Pattern::Pattern(std::string source) : lazy_(std::make_shared<Lazy>()) { lazy_->source = std::move(source); }

std::optional<ByteRange> Pattern::find(std::string_view text) const {
  std::call_once(lazy_->once, [this] {
    RE2::Options options;
    // As UTF-8, a stray byte would match nothing, and so would hide the line that holds it.
    options.set_encoding(RE2::Options::EncodingLatin1);
    options.set_never_capture(true);
    options.set_log_errors(false);
    lazy_->compiled.emplace("(?m)" + lazy_->source, options);
  });
  const RE2& regex = *lazy_->compiled;
  if (!regex.ok()) broken(regex.error());

  re2::StringPiece found;
  if (!regex.Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, &found, 1)) return std::nullopt;
  // A pattern may take the line break before its subject as a boundary, which is no part of the evidence.
  const std::string_view subject = trim({found.data(), found.size()});
  const auto begin = static_cast<std::size_t>((subject.empty() ? found.data() : subject.data()) - text.data());
  return ByteRange{begin, begin + subject.size()};
}

std::string_view code_rules_text() { return embedded::policy_rules().front().content; }

const std::vector<Rule>& code_rules() {
  static const std::vector<Rule> rules = read_rules();
  return rules;
}

}  // namespace glovebox::policy
