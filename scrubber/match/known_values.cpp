#include "scrubber/match/known_values.h"

#include <algorithm>
#include <set>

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
  Spelling(std::string_view id, const std::string& spelling, std::string_view value)
      : Matcher(std::string(id), Kind::kKnownValue,
                {{spelling.substr(0, std::min(spelling.find('\n'), kLongestKeyword))}}),
        spelling_(spelling),
        value_(value) {}

  std::size_t confirm(const Candidate& candidate, std::vector<Match>& matches) const override {
    const std::size_t begin = candidate.keyword.begin;
    if (candidate.text.substr(begin).starts_with(spelling_)) {
      matches.push_back({{begin, begin + spelling_.size()}, value_});
    }
    return candidate.keyword.end;
  }

 private:
  std::string spelling_;
  std::string value_;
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

// The decoders pass over short runs and binary data, and a known value may be either.
std::set<std::string> spellings_of(std::string_view value) {
  std::set<std::string> spellings;
  if (const std::string_view bare = without_outer_breaks(value); !bare.empty()) spellings.emplace(bare);
  if (value.size() < kShortestEncoded) return spellings;

  std::string hex = to_hex(value);
  spellings.insert(hex);
  std::ranges::transform(hex, hex.begin(), [](char c) { return is_lower(c) ? static_cast<char>(c - 'a' + 'A') : c; });
  spellings.insert(std::move(hex));
  add_base64(spellings, to_base64(value));
  for (std::size_t offset = 0; offset < 3; ++offset) add_base64(spellings, base64_core(value, offset));

  // Undoing the escapes around a value also undoes whatever looks like an escape inside it.
  std::string plain(value);
  for (int depth = 0; depth < kDeepestLayer; ++depth) {
    plain = unescape(plain).bytes();
    const std::string_view bare = without_outer_breaks(plain);
    if (bare.size() >= kShortestEncoded) spellings.emplace(bare);
  }
  return spellings;
}

}  // namespace

Matchers known_value_matchers(std::string_view rule_id, std::span<const std::string> values) {
  Matchers matchers;
  for (const std::string& value : values) {
    for (const std::string& spelling : spellings_of(value)) {
      matchers.push_back(std::make_unique<Spelling>(rule_id, spelling, value));
    }
  }
  return matchers;
}

std::vector<std::string> unfinished_values(std::span<const std::string> values) {
  std::vector<std::string> starts;
  for (const std::string& value : values) {
    const std::string_view bare = without_outer_breaks(value);
    for (std::size_t at = bare.find('\n'); at != kNowhere; at = bare.find('\n', at + 1)) {
      starts.emplace_back(bare.substr(0, at + 1));
    }
  }
  return starts;
}

}  // namespace glovebox::scrubber
