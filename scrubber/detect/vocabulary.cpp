#include "scrubber/detect/vocabulary.h"

#include <algorithm>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/embedded.h"
#include "core/names.h"
#include "core/text.h"
#include "scrubber/characters.h"

namespace glovebox::embedded {
std::span<const EmbeddedFile> scrubber_words();
}  // namespace glovebox::embedded

namespace glovebox::scrubber {
namespace {

// In the order of `Sense`, and then those that only this file reads.
constexpr auto kSections = names("[password]", "[credential]", "[hook]", "[weak]", "[id]", "[client]", "[public]",
                                 "[harmless]", "[generic]", "[service]", "[not-endings]", "[public-starts]");
constexpr auto kEndings = names("password", "passwd", "pwd", "secret", "token", "key", "auth");
constexpr std::size_t kShortestServiceStart = 5;
constexpr std::size_t kLongestWord = 32;

constexpr unsigned bit(Sense sense) { return 1U << static_cast<unsigned>(sense); }

struct Vocabulary {
  Vocabulary() {
    const std::string_view text = embedded::scrubber_words()[0].content;
    std::size_t section = 0;
    for (std::size_t at = 0; at < text.size(); at = skip(text, at, is_space)) {
      const bool comment = text[at] == '#';
      const std::size_t end = skip(text, at, [&](char c) { return comment ? c != '\n' : !is_space(c); });
      const std::string_view word = text.substr(at, end - at);
      at = end;
      if (comment) continue;
      if (word.starts_with('[')) {
        section = static_cast<std::size_t>(std::ranges::find(kSections, word) - kSections.begin());
      } else if (kSections.at(section) == "[public-starts]") {
        public_starts.push_back(word);
      } else {
        senses[word] |= 1U << section;
        if (1U << section == bit(Sense::kService)) service_starts.insert(word.substr(0, kShortestServiceStart));
      }
    }
  }

  [[nodiscard]] unsigned exactly(std::string_view word) const {
    const auto found = senses.find(word);
    return found == senses.end() ? 0 : found->second;
  }

  [[nodiscard]] unsigned senses_of(std::string_view word) const {
    if (const unsigned known = exactly(word); known != 0) return known;
    if (word.empty()) return bit(Sense::kGeneric);
    if (is_digit(word.back())) return senses_of(word.substr(0, skip_back(word, word.size(), is_digit)));
    if (word.size() > kLongestWord) return 0;
    for (const std::string_view ending : kEndings) {
      if (word.ends_with(ending)) return exactly(ending);
    }
    if (!service_starts.contains(word.substr(0, kShortestServiceStart))) return 0;
    for (std::size_t size = kShortestServiceStart; size < word.size(); ++size) {
      if ((exactly(word.substr(0, size)) & bit(Sense::kService)) != 0) return bit(Sense::kService);
    }
    return 0;
  }

  std::unordered_map<std::string_view, unsigned> senses;
  std::unordered_set<std::string_view> service_starts;
  std::vector<std::string_view> public_starts;
};

const Vocabulary& vocabulary() {
  static const Vocabulary loaded;
  return loaded;
}

// Where the piece that ends at `end` starts: `Key2` in `apiKey2`, or `API` in `myAPI`.
std::size_t start_of_piece(std::string_view text, std::size_t end) {
  const std::size_t digits = skip_back(text, end, is_digit);
  const std::size_t small = skip_back(text, digits, is_lower);
  if (small == digits) return skip_back(text, digits, is_upper);
  return is_upper(peek(text, small - 1)) ? small - 1 : small;
}

std::size_t end_of_last_piece(std::string_view text) {
  return skip_back(text, text.size(), [](char c) { return !is_alnum(c); });
}

}  // namespace

Word::Word(std::string_view text) : text_(lower_ascii(text)), senses_(vocabulary().senses_of(text_)) {}

std::optional<Word> WordsBack::next() {
  const std::size_t end = end_of_last_piece(rest_);
  gap_ = rest_.substr(end);
  if (end == 0) return std::nullopt;
  const std::size_t begin = start_of_piece(rest_, end);
  Word word(rest_.substr(begin, end - begin));
  rest_ = rest_.substr(0, begin);

  const std::size_t earlier_end = end_of_last_piece(rest_);
  if (earlier_end == 0 || begin - earlier_end > 1 || end - begin < 2) return word;
  const std::size_t earlier = start_of_piece(rest_, earlier_end);
  const std::string joined = lower_ascii(rest_.substr(earlier, earlier_end - earlier)) + word.text();
  if ((vocabulary().exactly(joined) & bit(Sense::kService)) == 0) return word;
  rest_ = rest_.substr(0, earlier);
  return Word(joined);
}

bool starts_as_public(std::string_view value) {
  return std::ranges::any_of(vocabulary().public_starts, [&](auto start) { return value.starts_with(start); });
}

}  // namespace glovebox::scrubber
