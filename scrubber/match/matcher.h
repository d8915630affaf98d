// The seam between finding a keyword and deciding that a secret stands there.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/text.h"
#include "scrubber/match/keywords.h"
#include "scrubber/rules/rule.h"

namespace glovebox::scrubber {

inline constexpr std::string_view kMarkerStart = "[REDACTED:";

struct Match {
  ByteRange range;
  std::string secret;      // as it would read with no encoding, for its fingerprint
  bool continues = false;  // a further piece of the match before it, and so not counted
  std::string_view name;   // of a known value that has one; it lasts as long as the scrubber
};

struct Candidate {
  std::string_view text;  // one passage, or a decoded part of one
  ByteRange keyword;
  std::size_t settled = 0;   // what the last call for this text returned
  std::string_view earlier;  // the end of what came before the passage, to be read through `look_behind`
};

// Immutable and thread-safe.
class Matcher {
 public:
  Matcher(std::string id, Kind kind, std::vector<Keyword> keywords)
      : id_(std::move(id)), kind_(kind), keywords_(std::move(keywords)) {}
  virtual ~Matcher() = default;

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] const std::vector<Keyword>& keywords() const { return keywords_; }

  // Called for the keywords of a text from left to right. Adds any secrets, and returns an offset: keywords that end
  // at or before it are passed over. To keep the scan linear, that offset must be within a constant distance of the
  // furthest byte read.
  virtual std::size_t confirm(const Candidate& candidate, std::vector<Match>& matches) const = 0;

 private:
  std::string id_;
  Kind kind_;
  std::vector<Keyword> keywords_;
};

inline std::string_view slice(std::string_view text, ByteRange range) {
  return text.substr(range.begin, range.end - range.begin);
}

// Where to go on after turning down `value`. A short one may hold the keyword of a real secret, so it is read again.
inline std::size_t after_rejecting(ByteRange value) {
  constexpr std::size_t kLongestReread = 256;
  return value.end - value.begin > kLongestReread ? value.end - kLongestReread : value.begin;
}

inline std::vector<Keyword> keywords_of(const Rule& rule) {
  std::vector<Keyword> keywords;
  keywords.reserve(rule.keywords.size());
  for (const std::string& text : rule.keywords) keywords.push_back({text, rule.any_case});
  return keywords;
}

}  // namespace glovebox::scrubber
