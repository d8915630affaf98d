#include "scrubber/rules/operator_rules.h"

#include <algorithm>
#include <optional>

#include "scrubber/characters.h"
#include "scrubber/match/pattern.h"
#include "scrubber/packs/packs.h"
#include "scrubber/rewriter.h"
#include "scrubber/rules/rule_book.h"
#include "scrubber/rules/templates.h"

namespace glovebox::scrubber {
namespace {

// A rule without keywords, which is tried on every line.
class PatternSearch final : public Search {
 public:
  explicit PatternSearch(const Rule& rule) : matcher_(pattern_matcher(rule)) {}

  void search(std::string_view passage, std::vector<Find>& finds) const override {
    for (std::size_t begin = 0; begin < passage.size();) {
      const std::size_t end = std::min(passage.find('\n', begin), passage.size());
      search_line(slice(passage, {begin, end > begin && passage[end - 1] == '\r' ? end - 1 : end}), begin, finds);
      begin = end + 1;
    }
  }

  [[nodiscard]] bool has_rule(std::string_view id) const override { return id == matcher_->id(); }

 private:
  void search_line(std::string_view line, std::size_t offset, std::vector<Find>& finds) const {
    std::vector<Match> matches;
    for (std::size_t at = 0; at < line.size();) at = std::max(at + 1, matcher_->confirm({line, {at, at}, at}, matches));
    for (Match& match : matches) {
      if (match.range.begin == match.range.end) continue;
      match.range = {offset + match.range.begin, offset + match.range.end};
      finds.push_back({std::move(match), matcher_.get()});
    }
  }

  std::unique_ptr<Matcher> matcher_;
};

class CompiledRules final : public OperatorRules {
 public:
  explicit CompiledRules(RuleBook book) : book_(std::move(book)) {
    std::vector<Rule> announced;
    for (const auto& [rule, place] : book_.rules) {
      if (rule.keywords.empty()) {
        searches_.emplace_back(rule);
      } else {
        announced.push_back(rule);
      }
    }
    if (!announced.empty()) catalog_.emplace(matchers_for(announced));
  }

  void add_to(Sources& sources) const override {
    if (catalog_) sources.catalogs.push_back(&*catalog_);
    for (const PatternSearch& search : searches_) sources.searches.push_back(&search);
    for (const std::string& name : book_.packs) sources.searches.push_back(pack_named(name));
    if (book_.allowances.empty()) return;
    sources.is_allowed = [this](const Find& find) {
      return std::ranges::any_of(book_.allowances, [&](const Allowance& each) { return each.covers(find); });
    };
  }

  [[nodiscard]] std::string digest() const override { return book_.digest; }

  // An error gives a sample's number and not its text, which may be a real secret.
  [[nodiscard]] Expected<void> try_samples() const {
    for (const auto& [rule, place] : book_.rules) {
      for (std::size_t i = 0; i < rule.samples.size(); ++i) {
        const FilledTemplate sample = fill_template(rule.samples[i]);
        const auto holds_secret = [&](ByteRange found) {
          const ByteRange secret = sample.secret;
          return secret.begin == secret.end || (found.begin <= secret.begin && found.end >= secret.end);
        };
        if (std::ranges::none_of(finds_of(rule.id, sample.text), holds_secret)) {
          return fail("{}: rule `{}`: it does not redact its sample number {}", place, rule.id, i + 1);
        }
      }
      for (std::size_t i = 0; i < rule.near_misses.size(); ++i) {
        if (!finds_of(rule.id, fill_template(rule.near_misses[i]).text).empty()) {
          return fail("{}: rule `{}`: it redacts its near miss number {}", place, rule.id, i + 1);
        }
      }
    }
    return {};
  }

 private:
  [[nodiscard]] std::vector<ByteRange> finds_of(std::string_view id, std::string_view text) const {
    Sources sources;
    add_to(sources);
    sources.is_allowed = [&](const Find& find) { return find.matcher->id() != id; };
    std::vector<ByteRange> ranges;
    Rewriter rewriter(sources, [&](const Redaction& each) { ranges.push_back(each.input); });
    std::string out;
    rewriter.write(text, out);
    rewriter.finish(out);
    return ranges;
  }

  RuleBook book_;
  std::optional<Catalog> catalog_;
  std::vector<PatternSearch> searches_;
};

}  // namespace

Expected<std::shared_ptr<const OperatorRules>> OperatorRules::load(const RuleSettings& settings) {
  Expected<RuleBook> book = read_rule_book(settings);
  if (!book) return pass_on(book);
  auto rules = std::make_shared<const CompiledRules>(std::move(*book));
  if (const auto tried = rules->try_samples(); !tried) return pass_on(tried);
  return rules;
}

}  // namespace glovebox::scrubber
