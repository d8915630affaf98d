#include "scrubber/detect/vocabulary.h"

#include <algorithm>
#include <span>
#include <vector>

#include "core/embedded.h"
#include "core/error.h"
#include "core/names.h"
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
constexpr unsigned kStartsAService = 1U << kSections.size();

constexpr unsigned bit(Sense sense) { return 1U << static_cast<unsigned>(sense); }

// Words are looked up for every digest in the input, and a standard map took a sixth of a scan's time.
class WordTable {
 public:
  void add(std::string_view word, unsigned senses) {
    Entry& entry = entries_[place_of(word)];
    if (entry.senses == 0 && ++size_ > kPlaces / 2) throw Failure("words.txt has outgrown its table");
    entry = {word, entry.senses | senses};
  }
  [[nodiscard]] unsigned find(std::string_view word) const { return entries_[place_of(word)].senses; }

 private:
  static constexpr std::size_t kPlaces = 8192;
  struct Entry {
    std::string_view word;
    unsigned senses = 0;
  };

  [[nodiscard]] std::size_t place_of(std::string_view word) const {
    std::size_t place = 0;
    for (const char c : word) place = place * 31 + static_cast<unsigned char>(c);
    place = place * 0x9e3779b97f4a7c15 >> 40;
    while (entries_[place % kPlaces].senses != 0 && entries_[place % kPlaces].word != word) ++place;
    return place % kPlaces;
  }

  std::vector<Entry> entries_{kPlaces};
  std::size_t size_ = 0;
};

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
        table.add(word, 1U << section);
        if (1U << section == bit(Sense::kService)) table.add(word.substr(0, kShortestServiceStart), kStartsAService);
      }
    }
  }

  [[nodiscard]] unsigned exactly(std::string_view word) const { return table.find(word) & ~kStartsAService; }

  [[nodiscard]] unsigned senses_of(std::string_view word) const {
    if (const unsigned known = exactly(word); known != 0) return known;
    if (word.empty()) return bit(Sense::kGeneric);
    if (is_digit(word.back())) return senses_of(word.substr(0, skip_back(word, word.size(), is_digit)));
    if (word.size() <= 3) return 0;
    for (const std::string_view ending : kEndings) {
      if (word.ends_with(ending)) return exactly(ending);
    }
    if ((table.find(word.substr(0, kShortestServiceStart)) & kStartsAService) == 0) return 0;
    for (std::size_t size = kShortestServiceStart; size < word.size(); ++size) {
      if ((exactly(word.substr(0, size)) & bit(Sense::kService)) != 0) return bit(Sense::kService);
    }
    return 0;
  }

  WordTable table;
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

Word::Word(std::string_view text) {
  spell({}, text);
  senses_ = vocabulary().senses_of(this->text());
}

void Word::spell(std::string_view first, std::string_view second) {
  second = last_bytes(second, letters_.size());
  for (const std::string_view part : {last_bytes(first, letters_.size() - second.size()), second}) {
    for (const char c : part) letters_[size_++] = is_upper(c) ? static_cast<char>(c | 0x20) : c;
  }
}

std::optional<Word> WordsBack::next() {
  const std::size_t end = end_of_last_piece(rest_);
  gap_ = rest_.substr(end);
  if (end == 0) return std::nullopt;
  const std::size_t begin = start_of_piece(rest_, end);
  const std::string_view piece = rest_.substr(begin, end - begin);
  rest_ = rest_.substr(0, begin);

  const std::size_t earlier_end = begin - (is_alnum(peek(rest_, begin - 1)) ? 0 : 1);
  if (piece.size() >= 2 && is_letter(peek(rest_, earlier_end - 1))) {
    const std::size_t earlier = start_of_piece(rest_, earlier_end);
    Word joined;
    joined.spell(rest_.substr(earlier, earlier_end - earlier), piece);
    joined.senses_ = vocabulary().exactly(joined.text());
    if (joined.is(Sense::kService)) {
      rest_ = rest_.substr(0, earlier);
      return joined;
    }
  }
  return Word(piece);
}

std::string_view WordsBack::skip_value() {
  constexpr std::size_t kShortest = 16;
  const std::size_t end = end_of_last_piece(rest_);
  const std::size_t begin = skip_back(rest_, end, is_alnum);
  const std::string_view value = rest_.substr(begin, end - begin);
  if (value.size() < kShortest || (!value.starts_with("AKIA") && std::ranges::count_if(value, is_digit) < 2)) return {};
  if (Word(value.substr(start_of_piece(value, value.size()))).is_secret()) return {};
  gap_ = rest_.substr(end);
  rest_ = rest_.substr(0, begin);
  return value;
}

bool starts_as_public(std::string_view value) {
  return std::ranges::any_of(vocabulary().public_starts, [&](auto start) { return value.starts_with(start); });
}

}  // namespace glovebox::scrubber
