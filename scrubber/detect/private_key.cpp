// A private key is a body of base64 lines, known by its BEGIN line, its END line or its own first bytes; any one will
// do. Between the lines may stand newlines, spaces, quotes or a log's prefixes. Armour with no body is left alone,
// since programs that handle keys mention it.
#include <algorithm>
#include <optional>
#include <span>
#include <string>

#include "core/encoding.h"
#include "scrubber/characters.h"
#include "scrubber/detect/armour.h"
#include "scrubber/detect/detectors.h"

namespace glovebox::scrubber {
namespace {

constexpr std::size_t kShortestLine = 16;      // next to armour or another line
constexpr std::size_t kShortestLoneLine = 40;  // with other text before it
constexpr std::size_t kLongestHeaders = 512;   // between BEGIN and the body
constexpr std::size_t kLongestGap = 160;       // between two lines

constexpr bool is_body(char c) { return is_alnum(c) || c == '+' || c == '/' || c == '='; }
std::size_t length(ByteRange range) { return range.end - range.begin; }

struct Key {
  std::optional<ByteRange> header;
  std::vector<ByteRange> lines;
  std::optional<ByteRange> footer;
};

bool is_lone_line(std::string_view word) { return word.size() >= kShortestLoneLine && has_both_cases(word); }

std::optional<ByteRange> next_line(std::string_view text, std::size_t from, std::size_t reach) {
  const std::size_t adjacent = skip(text.substr(0, from + reach), from, is_space);
  const auto armour = first_armour(text, {from, from + reach});
  // A marker may stand for other armour or for many lines, so what lies past it was never within reach.
  const std::size_t marker = text.substr(0, from + reach).find(kMarkerStart, from);
  const std::size_t limit = std::min({armour ? armour->range.begin : text.size(), marker, from + reach});
  for (std::size_t at = adjacent; at < limit; ++at) {
    const ByteRange word{at, skip(text, at, is_body)};
    if ((at == adjacent && length(word) >= kShortestLine) || is_lone_line(slice(text, word))) return word;
    at = word.end;
  }
  return std::nullopt;
}

// The last line is too short to know by its looks, but it stands as far from the line before as that from its own.
std::optional<ByteRange> short_last_line(std::string_view text, const Key& key) {
  const ByteRange last = key.lines.back();
  if (text[last.end - 1] == '=') return std::nullopt;
  const std::size_t earlier = key.lines.size() > 1 ? key.lines[key.lines.size() - 2].end
                              : key.header         ? key.header->end
                                                   : last.begin - 1;
  const char lead = peek(text, last.begin - 1);
  std::size_t at = last.end + (last.begin - earlier);
  if (peek(text, at) == lead) ++at;  // a line number gained a digit
  if (at >= text.size() || text[at - 1] != lead) return std::nullopt;
  const ByteRange line{at, skip(text, at, is_body)};
  const std::string_view word = slice(text, line);
  const auto armour = first_armour(text, {last.end, line.end + kLongestGap});
  if (word.empty() || (armour && armour->range.begin < line.end)) return std::nullopt;
  const bool ends_key = armour ? !armour->begins : word.ends_with('=') || (word.size() >= 8 && has_both_cases(word));
  return ends_key ? std::optional(line) : std::nullopt;
}

void read_rest(std::string_view text, Key& key) {
  while (text[key.lines.back().end - 1] != '=') {
    const auto line = next_line(text, key.lines.back().end, kLongestGap);
    if (!line) break;
    key.lines.push_back(*line);
  }
  if (const auto line = short_last_line(text, key)) key.lines.push_back(*line);
  const std::size_t end = key.lines.back().end;
  const auto armour = first_armour(text, {end, end + kLongestGap});
  if (armour && !armour->begins) key.footer = armour->range;
}

// With no BEGIN, the body is the words that stand just before END, back to the last that is a full line.
std::vector<ByteRange> lines_before(std::string_view text, std::size_t end) {
  constexpr std::size_t kShortLinesAtEnd = 2;  // the last line, and PGP's checksum
  std::vector<ByteRange> lines;
  std::size_t kept = 0;
  for (std::size_t at = end;;) {
    const std::size_t word_end = skip_back(text, at, is_space);
    at = skip_back(text, word_end, is_body);
    const bool full = is_lone_line(slice(text, {at, word_end}));
    if (at == word_end || (!full && (kept > 0 || lines.size() == kShortLinesAtEnd))) break;
    lines.push_back({at, word_end});
    if (full) kept = lines.size();
  }
  lines.resize(kept);
  std::ranges::reverse(lines);
  return lines;
}

// OpenSSH's magic, or a DER sequence that opens with a version of 0 or 1. Certificates and public keys open with
// another sequence.
bool starts_a_key(std::string_view rest) {
  constexpr std::size_t kDigitsRead = 20;
  if (skip(rest.substr(0, kShortestLoneLine), 0, is_body) < kShortestLoneLine) return false;
  const std::string bytes = from_base64(rest.substr(0, kDigitsRead)).value_or("");
  if (bytes.starts_with("openssh-key-v1")) return true;
  if (bytes.size() < 8 || bytes[0] != '\x30') return false;
  const std::size_t at = bytes[1] == '\x82' ? 4 : bytes[1] == '\x81' ? 3 : 2;
  return bytes[at] == 2 && bytes[at + 1] == 1 && (bytes[at + 2] == 0 || bytes[at + 2] == 1) &&
         is_one_of(bytes[at + 3], "\x02\x04\x30");
}

// One match if the key is whole and no quote lies in it. Otherwise one for each group of adjacent pieces, so that
// the list or the log that holds the key keeps its shape.
std::size_t report(std::string_view text, const Key& key, std::vector<Match>& matches) {
  std::string body;
  for (const ByteRange& line : key.lines) body += slice(text, line);
  std::vector<ByteRange> pieces = key.lines;
  if (key.header) pieces.insert(pieces.begin(), *key.header);
  if (key.footer) pieces.push_back(*key.footer);
  const bool whole =
      key.header && key.footer && slice(text, {key.header->begin, key.footer->end}).find_first_of("\"'") == kNowhere;

  matches.push_back({pieces.front(), std::move(body)});
  for (const ByteRange& piece : std::span(pieces).subspan(1)) {
    ByteRange& open = matches.back().range;
    if (whole || skip(text, open.end, is_space) >= piece.begin) {
      open.end = piece.end;
    } else {
      matches.push_back({piece, {}, true});
    }
  }
  return pieces.back().end;
}

}  // namespace

std::size_t detect_private_key(const Candidate& candidate, std::vector<Match>& matches) {
  const std::string_view text = candidate.text;
  const ByteRange keyword = candidate.keyword;
  Key key;
  if (slice(text, keyword) != kArmourPhrase) {
    if (is_alnum(peek(text, keyword.begin - 1)) || !starts_a_key(text.substr(keyword.begin))) return keyword.end;
    key.lines.push_back({keyword.begin, skip(text, keyword.begin, is_body)});
    read_rest(text, key);
    return report(text, key, matches);
  }

  const auto armour = armour_around(text, keyword.begin);
  if (!armour) return keyword.end;
  if (!armour->begins) {
    key.footer = armour->range;
    key.lines = lines_before(text, armour->range.begin);
  } else if (const auto first = next_line(text, armour->range.end, kLongestHeaders)) {
    key.header = armour->range;
    key.lines.push_back(*first);
    read_rest(text, key);
  }
  return key.lines.empty() ? keyword.end : report(text, key, matches);
}

}  // namespace glovebox::scrubber
