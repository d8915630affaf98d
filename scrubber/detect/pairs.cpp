#include "scrubber/detect/pairs.h"

#include <algorithm>

#include "core/names.h"
#include "scrubber/characters.h"
#include "scrubber/json_safety.h"

namespace glovebox::scrubber {
namespace {

constexpr std::size_t kLongestName = 64;
constexpr std::size_t kLongestLink = 96;
constexpr std::string_view kDataSection = "<![CDATA[";

constexpr auto kQuoteEntities = names("&quot;", "&apos;", "&#34;", "&#39;", "&#x27;");

constexpr bool is_in_name(char c) { return is_word(c) || c == '-'; }

std::size_t operator_length(std::string_view rest) {
  if (rest.starts_with(":=") || rest.starts_with("=>") || rest.starts_with("?=")) return 2;
  if (rest.starts_with("==") || rest.starts_with("::")) return 0;
  return rest.starts_with('=') || rest.starts_with(':') ? 1 : 0;
}

// Stops at the end of the line if the quote is never closed, as in a truncated message.
std::size_t end_of_quoted(std::string_view text, std::size_t at, char quote) {
  for (; at < text.size() && text[at] != quote && !is_control(text[at]); ++at) {
    if (text[at] == '<' && peek(text, at + 1) == '/') break;
    if (text[at] == '\\' && !is_control(peek(text, at + 1))) ++at;
  }
  return at;
}

std::size_t end_of_bare(std::string_view text, std::size_t begin, char before_name) {
  // `&` and `;` are common in passwords, and end one only where they part one pair from the next.
  const auto starts_pair = [&](std::size_t at) {
    const std::size_t end = skip(text, at, is_word);
    return end == at ? is_space(peek(text, at)) : is_one_of(peek(text, end), "= ");
  };
  // In a connection string a value may hold spaces.
  if (before_name == ';' && peek(text, begin - 1) == '=') {
    const std::string_view near = text.substr(0, begin + kLongestLink);
    const std::size_t end = skip(near, begin, [](char c) { return !is_control(c) && !is_one_of(c, ";=\"'`\\"); });
    if (peek(near, end) == ';' && starts_pair(end + 1) && !contains(near.substr(begin, end - begin), "&")) return end;
  }
  std::size_t at = begin;
  for (; at < text.size(); ++at) {
    const char c = text[at];
    if (c == ' ' || is_control(c) || is_quote(c) || text.substr(at).starts_with("</")) break;
    if (c == '\\' && is_json_escape_letter(peek(text, at + 1))) break;
    if (c == '&' && std::ranges::any_of(kQuoteEntities, [&](auto each) { return text.substr(at).starts_with(each); }))
      break;
    if (is_one_of(c, "&;,") && (c == before_name || starts_pair(at + 1))) break;
  }
  // What ends a sentence or a call is not part of the value.
  const std::string_view value = text.substr(begin, at - begin);
  const bool opens = value.find_first_of("([{") != kNowhere;
  return begin + skip_back(value, value.size(), [&](char c) { return is_one_of(c, opens ? ",;" : ",;.:)]}"); });
}

// Past the type in `name: str = "`, `name string = "` or `name[] = "`, or else kNowhere.
std::size_t past_type(std::string_view near, std::size_t at) {
  at = skip(near, at + (peek(near, at) == ':' ? 1 : 0), [](char c) { return is_word(c) || is_one_of(c, " &*?[]|"); });
  const std::size_t begin = skip(near, at + 1, is_blank);
  return peek(near, at) == '=' && is_blank(near[at - 1]) && is_quote(peek(near, begin)) ? begin : kNowhere;
}

// Sets the link of a name that ends at `at`, and gives where its value starts, or kNowhere.
std::size_t read_link(std::string_view near, std::size_t at, Pair& pair) {
  const std::size_t sign = skip(near, at, is_blank);
  const std::string_view rest = near.substr(sign);
  const auto past = [&](std::size_t length, Link link) {
    pair.link = link;
    return skip(near, sign + length, is_blank);
  };
  const auto only_quoted = [&](std::size_t begin) { return is_quote(peek(near, begin)) ? begin : kNowhere; };

  if (const std::size_t typed = pair.name_quoted ? kNowhere : past_type(near, at); typed != kNowhere) {
    const auto words = std::ranges::count(trim(near.substr(at, near.rfind('=', typed) - at)), ' ');
    if (words == 0 || rest.starts_with(':') || rest.starts_with("As ")) return typed;
  }
  if (const std::size_t length = operator_length(rest); length > 0) {
    const std::size_t begin = past(length, Link::kAssigned);
    pair.tight = rest.starts_with('=') && begin == at + 1;
    return begin;
  }
  if (rest.starts_with('>') && sign == at) return past(1, Link::kElement);
  if (rest.starts_with(pair.name_quoted ? ',' : '(')) return only_quoted(past(1, Link::kArgument));
  if (rest.starts_with("==")) return only_quoted(past(rest.starts_with("===") ? 3 : 2, Link::kLoose));
  if (sign == at || pair.name_quoted) return kNowhere;
  if (pair.name.starts_with('-')) return past(0, Link::kFlag);
  for (const std::string_view link : names("| ", "is: ", "is ", "was ", "set to ", "to ", "-> ", "- ")) {
    if (rest.starts_with(link)) return past(link.size(), Link::kLoose);
  }
  return past(0, Link::kLoose);
}

ByteRange content_of_element(std::string_view text, std::size_t begin) {
  const bool section = text.substr(begin).starts_with(kDataSection);
  if (section) begin += kDataSection.size();
  const std::size_t end = skip(text, begin, [](char c) { return c != '<' && c != '>' && !is_control(c); });
  const std::string_view content = text.substr(begin, end - begin);
  if (section && content.ends_with("]]")) return {begin, end - 2};
  return {begin, text.substr(end).starts_with("</") ? begin + skip_back(content, content.size(), is_blank) : begin};
}

}  // namespace

std::optional<Pair> read_pair(std::string_view text, ByteRange keyword) {
  Pair pair;
  // A keyword may take in the sign after the name, to be rarer.
  const std::size_t keyword_end = skip_back(text, keyword.end, [](char c) { return !is_letter(c); });
  const std::string_view near = text.substr(0, keyword_end + kLongestLink);
  const std::size_t name_end = skip(near, keyword_end, is_digit);
  std::size_t at = skip(near, name_end, is_in_name);
  pair.suffix = near.substr(name_end, at - name_end);
  const char next = peek(pair.suffix, 0);
  if (is_lower(next) || (is_upper(next) && is_upper(near[name_end - 1]))) return std::nullopt;  // the word goes on

  const std::string_view head = last_bytes(text.substr(0, name_end), kLongestName);
  const std::size_t name_begin = skip_back(head, head.size(), is_in_name);
  pair.name = head.substr(name_begin);
  pair.before_name = peek(head, name_begin - 1);
  if (is_quote(peek(near, at))) {
    pair.name_quoted = true;
    at += peek(near, at + 1) == ']' ? 2 : 1;
  }
  std::size_t begin = read_link(near, at, pair);
  if (begin == kNowhere) return std::nullopt;
  const std::string_view lead = head.substr(0, name_begin);
  if (pair.link == Link::kArgument && pair.name_quoted && !contains(last_bytes(lead, 2), "(")) return std::nullopt;
  if (pair.link == Link::kElement) {
    pair.value = content_of_element(text, begin);
    return pair;
  }

  pair.local_variable = pair.link == Link::kAssigned && near.substr(at).starts_with(" =") && lead.ends_with("    ") &&
                        std::ranges::none_of(pair.name, is_upper);
  if (is_one_of(peek(text, begin), "bruL@") && is_quote(peek(text, begin + 1))) ++begin;
  pair.value_quoted = is_quote(peek(text, begin));
  pair.value = pair.value_quoted ? ByteRange{begin + 1, end_of_quoted(text, begin + 1, text[begin])}
                                 : ByteRange{begin, end_of_bare(text, begin, pair.before_name)};
  return pair;
}

}  // namespace glovebox::scrubber
