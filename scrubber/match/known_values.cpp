#include "scrubber/match/known_values.h"

#include <algorithm>

#include "core/encoding.h"
#include "scrubber/characters.h"
#include "scrubber/decode/escapes.h"

namespace glovebox::scrubber {
namespace {

// The encodings of anything shorter would turn up by chance.
constexpr std::size_t kShortestEncoded = 8;

constexpr bool is_line_break(char c) { return c == '\n' || c == '\r'; }

std::string_view without_outer_breaks(std::string_view value) {
  value.remove_prefix(skip(value, 0, is_line_break));
  return value.substr(0, skip_back(value, value.size(), is_line_break));
}

// One way of writing a value.
class Spelling final : public Matcher {
 public:
  Spelling(const std::string& spelling, const KnownValue& known)
      : Matcher(std::string(known.name.empty() ? kOwnSecretRule : kKnownSecretRule), Kind::kKnownValue,
                {{spelling.substr(0, std::min(spelling.find('\n'), kLongestKeyword))}}),
        spelling_(spelling),
        known_(known) {}

  std::size_t confirm(const Candidate& candidate, std::vector<Match>& matches) const override {
    const std::size_t begin = candidate.keyword.begin;
    if (!candidate.text.substr(begin).starts_with(spelling_)) return candidate.keyword.end;
    const ByteRange range{begin, begin + spelling_.size()};
    matches.push_back(
        {.range = range, .secret = std::string(known_.name.empty() ? known_.value : ""), .name = known_.name});
    // A value may overlap itself, but a long one that repeats must not be compared again at every byte.
    return std::max(candidate.keyword.end, after_rejecting(range));
  }

 private:
  std::string spelling_;
  KnownValue known_;
};

// The base64 digits that depend on the value alone, when `offset` other bytes come before it in its group.
std::string base64_core(std::string_view value, std::size_t offset) {
  const std::size_t begin = (offset * 8 + 5) / 6;
  const std::size_t end = (offset + value.size()) * 8 / 6;
  return to_base64(std::string(offset, '\0').append(value)).substr(begin, end - begin);
}

void add_base64(std::set<std::string>& spellings, std::string digits) {
  spellings.insert(digits);
  std::ranges::replace(digits, '+', '-');
  std::ranges::replace(digits, '/', '_');
  spellings.insert(std::move(digits));
}

std::set<std::string> spellings_of(std::string_view value) {
  std::set<std::string> spellings = plain_spellings(value);
  if (value.size() < kShortestEncoded) return spellings;
  spellings.merge(hex_spellings(value));
  spellings.merge(base64_spellings(value));
  add_base64(spellings, to_base64(value));
  return spellings;
}

}  // namespace

std::set<std::string> hex_spellings(std::string_view value) {
  std::string capitals = to_hex(value);
  for (char& c : capitals) c = is_lower(c) ? static_cast<char>(c - 'a' + 'A') : c;
  return {to_hex(value), capitals};
}

std::set<std::string> base64_spellings(std::string_view value) {
  std::set<std::string> spellings;
  for (std::size_t offset = 0; offset < 3; ++offset) add_base64(spellings, base64_core(value, offset));
  return spellings;
}

std::set<std::string> plain_spellings(std::string_view value) {
  std::set<std::string> spellings;
  if (const std::string_view bare = without_outer_breaks(value); !bare.empty()) spellings.emplace(bare);
  std::string plain(value);
  for (int depth = 0; depth < kDeepestLayer; ++depth) {
    plain = unescape(plain).bytes();
    const std::string_view bare = without_outer_breaks(plain);
    if (bare.size() >= kShortestEncoded) spellings.emplace(bare);
  }
  return spellings;
}

Matchers known_value_matchers(std::span<const KnownValue> values) {
  Matchers matchers;
  for (const KnownValue& known : values) {
    for (const std::string& spelling : spellings_of(known.value)) {
      matchers.push_back(std::make_unique<Spelling>(spelling, known));
    }
  }
  return matchers;
}

std::vector<std::string> unfinished_values(std::span<const KnownValue> values) {
  std::vector<std::string> starts;
  for (const auto& [name, value] : values) {
    const std::string_view bare = without_outer_breaks(value);
    for (std::size_t at = bare.find('\n'); at != kNowhere; at = bare.find('\n', at + 1)) {
      starts.emplace_back(bare.substr(0, at + 1));
    }
  }
  return starts;
}

}  // namespace glovebox::scrubber
