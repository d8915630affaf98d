#include "scrubber/match/catalog.h"

#include "scrubber/detect/detectors.h"
#include "scrubber/match/pattern.h"

namespace glovebox::scrubber {
namespace {

class DetectorMatcher final : public Matcher {
 public:
  explicit DetectorMatcher(const Rule& rule)
      : Matcher(rule.id, rule.kind, keywords_of(rule)), detector_(detector_named(rule.detector)) {
    if (detector_ == nullptr) throw Failure(fmt::format("rule {} names no known detector", rule.id));
  }

  std::size_t confirm(const Candidate& candidate, std::vector<Match>& matches) const override {
    return detector_(candidate, matches);
  }

 private:
  Detector detector_;
};

std::vector<Keyword> all_keywords(const Matchers& matchers) {
  std::vector<Keyword> keywords;
  for (const auto& matcher : matchers) {
    keywords.insert(keywords.end(), matcher->keywords().begin(), matcher->keywords().end());
  }
  return keywords;
}

}  // namespace

Matchers matchers_for(const std::vector<Rule>& rules) {
  Matchers matchers;
  for (const Rule& rule : rules) {
    matchers.push_back(rule.detector.empty() ? pattern_matcher(rule) : std::make_unique<DetectorMatcher>(rule));
  }
  return matchers;
}

Catalog::Catalog(Matchers matchers, std::string_view serialized_index)
    : matchers_(std::move(matchers)), index_(all_keywords(matchers_), serialized_index) {
  for (std::size_t place = 0; place < matchers_.size(); ++place) {
    ids_.insert(matchers_[place]->id());
    for (const Keyword& keyword : matchers_[place]->keywords()) owners_.push_back({place, keyword.text.size()});
  }
}

}  // namespace glovebox::scrubber
