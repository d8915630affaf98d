#include "scrubber/match/pattern.h"

#include <re2/re2.h>

#include <array>
#include <mutex>
#include <optional>

#include "scrubber/characters.h"
#include "scrubber/detect/randomness.h"
#include "scrubber/detect/values.h"

namespace glovebox::scrubber {
namespace {

RE2::Options options_for(const Rule& rule) {
  RE2::Options options;
  options.set_encoding(RE2::Options::EncodingLatin1);  // output is bytes, and need not be UTF-8
  options.set_case_sensitive(!rule.any_case);
  options.set_log_errors(false);
  return options;
}

class PatternMatcher final : public Matcher {
 public:
  explicit PatternMatcher(const Rule& rule)
      : Matcher(rule.id, rule.kind, keywords_of(rule)),
        source_(rule.pattern),
        options_(options_for(rule)),
        before_(rule.before),
        random_(rule.random) {}

  std::size_t confirm(const Candidate& candidate, std::vector<Match>& matches) const override {
    const auto& [text, keyword, settled, earlier] = candidate;
    // A keyword may start inside the last match: a token that runs into the next one swallows part of its prefix.
    const std::size_t from =
        std::max(keyword.begin - std::min(keyword.begin, before_), std::min(settled, keyword.begin));
    const RE2& regex = compiled();
    const int secret_group = regex.NumberOfCapturingGroups();
    std::array<re2::StringPiece, 2> groups;
    if (!regex.Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED, groups.data(), secret_group + 1)) {
      return kNowhere;
    }
    const re2::StringPiece& group = groups.at(static_cast<std::size_t>(secret_group));
    const re2::StringPiece& piece = group.empty() ? groups[0] : group;
    const auto begin = static_cast<std::size_t>(piece.data() - text.data());
    const ByteRange range{begin, begin + piece.size()};
    const std::string_view secret = slice(text, range);
    if ((kind() == Kind::kContext ? is_placeholder(secret) : is_crossed_out(secret)) ||
        (random_ && !looks_random(secret))) {
      return after_rejecting(range);
    }
    matches.push_back({range, std::string(secret)});
    return range.end;
  }

 private:
  const RE2& compiled() const {
    std::call_once(once_, [this] { regex_.emplace(source_, options_); });
    if (!regex_->ok()) throw Failure(fmt::format("the pattern of rule {} does not compile", id()));
    return *regex_;
  }

  std::string source_;
  RE2::Options options_;
  std::size_t before_;
  bool random_;
  mutable std::once_flag once_;
  mutable std::optional<RE2> regex_;
};

}  // namespace

std::unique_ptr<Matcher> pattern_matcher(const Rule& rule) { return std::make_unique<PatternMatcher>(rule); }

Expected<void> check_pattern(const Rule& rule) {
  const RE2 regex(rule.pattern, options_for(rule));
  if (!regex.ok()) return fail("the pattern does not compile: {}", regex.error());
  if (regex.NumberOfCapturingGroups() > 1) return fail("the pattern may have one capturing group, for the secret");
  if (RE2::FullMatch("", regex)) return fail("the pattern matches empty text");
  return {};
}

}  // namespace glovebox::scrubber
