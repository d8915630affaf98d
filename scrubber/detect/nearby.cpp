#include "scrubber/detect/nearby.h"

#include <algorithm>
#include <array>

#include "scrubber/characters.h"
#include "scrubber/decode/runs.h"
#include "scrubber/decode/wrapping.h"
#include "scrubber/detect/context.h"
#include "scrubber/detect/randomness.h"
#include "scrubber/detect/values.h"
#include "scrubber/detect/vocabulary.h"

namespace glovebox::scrubber {
namespace {

constexpr std::size_t kShortestPrefixedPart = 20;

// Only names a marker.
class Label final : public Matcher {
 public:
  explicit Label(std::string id) : Matcher(std::move(id), Kind::kContext, {}) {}
  std::size_t confirm(const Candidate& /*candidate*/, std::vector<Match>& /*matches*/) const override {
    return kNowhere;
  }
};

struct Labels {
  Label credential{"secret-value"};
  Label service{"service-secret"};
  Label putty{"putty-key"};
};

const Labels& labels() {
  static const Labels all;
  return all;
}

// The run starts inside an escape or a colour code, so it is judged once that is decoded.
bool starts_in_escape(std::string_view text, std::size_t begin) {
  if (peek(text, begin - 1) == '\\') return true;
  if (peek(text, begin - 1) == '%') return is_hex(text[begin]) && is_hex(text[begin + 1]);
  const std::string_view head = last_bytes(text.substr(0, begin), 24);
  const std::size_t code = skip_back(head, head.size(), [](char c) { return is_digit(c) || c == ';'; });
  return head.substr(0, code).ends_with("\x1b[");
}

// `AB12:` and `ab.` are parts of one credential. `sha256:`, `token:` and `package@` are not.
bool belongs_to_value(std::string_view part, char sign) {
  if (part.empty() || !is_one_of(sign, ".~!$*^:|@#")) return false;
  if (!is_one_of(sign, ":|@#")) return true;
  const auto word = part.size() >= 4 && std::ranges::any_of(part, is_digit) ? WordsBack(part).next() : std::nullopt;
  return word && !word->is_secret() && !word->is(Sense::kHarmless);
}

// All of the value that holds `run`, not before `floor`.
ByteRange whole_value(std::string_view text, ByteRange run, std::size_t floor) {
  ByteRange value = run;
  while (value.begin > floor + 1) {
    const std::size_t begin = skip_back(text, value.begin - 1, is_base64);
    if (begin < floor || peek(text, begin - 1) == '\\') break;
    if (!belongs_to_value(slice(text, {begin, value.begin - 1}), text[value.begin - 1])) break;
    value.begin = begin;
  }
  while (true) {
    const std::size_t padded = skip(text, value.end, [](char c) { return c == '='; });
    const std::size_t next = skip(text, padded, [](char c) { return is_one_of(c, ".~!$*^:|#"); });
    if (padded > value.end && is_base64(peek(text, padded))) return value;
    value.end = padded;
    if (next == padded || next > padded + 2 || !is_base64(peek(text, next))) return value;
    value.end = skip(text, next, is_base64);
  }
}

// Takes in the further lines of base64 that was wrapped.
std::size_t end_of_wrapping(std::string_view text, std::size_t end) {
  while (is_one_of(peek(text, end), "\r\n") && end < text.size() && wrapped_width(text.substr(0, end)) > 0) {
    const std::size_t next = skip(text, end + (text[end] == '\r' ? 2 : 1), is_blank);
    const std::size_t padded = skip(text, skip(text, next, is_base64), [](char c) { return c == '='; });
    if (padded <= next || (padded - next) % 4 != 0 || !is_one_of(peek(text, padded), "\r\n")) break;
    end = padded;
  }
  return end;
}

bool is_plain_word(std::string_view part) {
  return part.size() >= 3 && std::ranges::all_of(part, is_lower) && is_pronounceable(part);
}

bool is_path(std::string_view value) {
  if (!contains(value, "/")) return false;
  std::size_t letters_in_words = 0;
  for (std::size_t at = 0; at < value.size(); ++at) {
    const std::size_t end = skip(value, at, is_alnum);
    if (is_plain_word(value.substr(at, end - at))) letters_in_words += end - at;
    at = end;
  }
  return letters_in_words >= (value.starts_with('/') ? 3 : 5);
}

bool is_number(std::string_view value) {
  return std::ranges::all_of(value, [](char c) { return is_digit(c) || is_one_of(c, "+-.eE"); }) &&
         std::ranges::count_if(value, is_letter) <= 1;
}

// A file, a host, a version, a reference such as `package@commit`, or a name in code.
bool is_something_else(std::string_view text, ByteRange range) {
  const std::string_view value = slice(text, range);
  const char after = peek(text, range.end);
  if (after == '(' || after == '=' || is_number(value) || starts_as_public(value) || is_path(value) ||
      is_version(value))
    return true;
  if (is_one_of(peek(text, range.begin - 1), "@#") && is_alnum(peek(text, range.begin - 2))) return true;
  if (value.starts_with("0x") && value.size() <= 42) return true;  // a pointer, or an account on a blockchain
  const std::size_t dot = value.rfind('.');
  return dot != kNowhere && value.size() - dot <= 8 && std::ranges::all_of(value.substr(dot + 1), is_lower);
}

bool is_alone(std::string_view text, std::size_t end) {
  const std::string_view near = text.substr(0, end + 8);
  return is_one_of(peek(text, skip(near, end, [](char c) { return is_one_of(c, "\"'`,;) "); })), "\r\n<");
}

bool has_secret_prefix(std::string_view value) {
  constexpr std::size_t kLongestPrefix = 32;
  std::size_t end = 0;
  for (std::size_t next = 0; next < kLongestPrefix; end = ++next) {
    next = skip(value, next, is_lower);
    if (next == end || !is_one_of(peek(value, next), "_-")) break;
  }
  const std::string_view rest = value.substr(end);
  return end > 0 && rest.size() >= kShortestPrefixedPart && skip(rest, 0, is_alnum) > 8 &&
         is_secret_prefix(value.substr(0, end)) && looks_generated(rest);
}

bool follows_putty_header(std::string_view before) {
  const std::size_t count = skip_back(before, before.size(), is_space);
  return count < before.size() && before.substr(0, skip_back(before, count, is_digit)).ends_with("Private-Lines: ");
}

// As in a certificate, whose digits spell `kEY` by chance.
bool continues_base64(std::string_view before) {
  const std::size_t newline = skip_back(before, before.size(), is_blank) - 1;
  if (newline == kNowhere || before[newline] != '\n') return false;
  const std::size_t end = newline - (peek(before, newline - 1) == '\r' ? 1 : 0);
  const std::size_t begin = skip_back(before, end, [](char c) { return is_alnum(c) || c == '+' || c == '/'; });
  return (end - begin == 64 || end - begin == 76) && looks_generated(slice(before, {begin, end}));
}

void add(std::string_view text, ByteRange range, const Label& label, std::vector<Find>& finds) {
  finds.push_back({{range, std::string(slice(text, range))}, &label});
}

void find_in_url(std::string_view text, ByteRange url, std::vector<Find>& finds) {
  const std::string_view bounded = text.substr(0, url.end);
  for (std::size_t at = bounded.find('/', url.begin + 2); peek(bounded, at) == '/';) {
    const ByteRange part{at + 1, std::min(bounded.find_first_of("/#", at + 1), url.end)};
    const std::string_view value = slice(text, part);
    if (value.size() >= kShortestValueRun && !is_something_else(text, part) && looks_generated(value) &&
        is_secret_in_path(last_bytes(slice(text, {url.begin, at}), kLookBehind))) {
      add(text, part, labels().credential, finds);
    }
    at = part.end;
  }
}

const Label* label_for(std::string_view earlier, std::string_view text, ByteRange range) {
  const std::string_view value = slice(text, range);
  // Most values are digests and names, which the words before them dismiss sooner than a look at their letters does.
  const std::string before = look_behind(earlier, text, range.begin);
  if (follows_putty_header(before)) return &labels().putty;
  const Verdict verdict =
      has_secret_prefix(value) ? Verdict::kCredential : judge_context(before, value, is_alone(text, range.end));
  if (verdict == Verdict::kNothing || !looks_generated(value) || is_something_else(text, range)) return nullptr;
  if (continues_base64(before) && !has_secret_prefix(value)) return nullptr;
  return verdict == Verdict::kService ? &labels().service : &labels().credential;
}

}  // namespace

void find_nearby(std::string_view earlier, std::string_view passage, std::span<const ByteRange> runs,
                 std::vector<Find>& finds) {
  std::size_t settled = 0;
  for (const ByteRange& run : runs) {
    if (run.begin < settled || starts_in_escape(passage, run.begin)) continue;
    ByteRange value = whole_value(passage, run, settled);
    if (slice(passage, value).starts_with("//") && peek(passage, value.begin - 1) == ':') {
      find_in_url(passage, value, finds);
    } else if (const Label* label = label_for(earlier, passage, value)) {
      value.end = end_of_wrapping(passage, value.end);
      add(passage, value, *label, finds);
    }
    settled = value.end;
  }
}

bool is_nearby_rule(std::string_view id) {
  return id == labels().credential.id() || id == labels().service.id() || id == labels().putty.id();
}

}  // namespace glovebox::scrubber
