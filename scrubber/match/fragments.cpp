// Every stretch of a value that is just long enough to count is a gram. The search slides over the text, asks a bit
// filter about the last eight bytes, and looks a survivor up in a sorted table. Overlapping grams join into one find,
// so nothing is extended byte by byte and the time is linear however a value repeats itself.
#include "scrubber/match/fragments.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <deque>
#include <tuple>

#include "scrubber/characters.h"
#include "scrubber/match/label.h"

namespace glovebox::scrubber {
namespace {

constexpr std::size_t kTailBytes = sizeof(std::uint64_t);
constexpr std::size_t kHexGram = kShortestFragment * 2;
constexpr std::size_t kBase64Gram = kShortestFragment * 4 / 3;
constexpr std::size_t kFewestMarks = 4;     // in a gram with whitespace, or indentation would match
constexpr std::size_t kSurelyDecoded = 32;  // the encodings of a value this long are left to the decoders once reversed
constexpr std::size_t kFilterBitsPerGram = 64;
constexpr std::size_t kSmallestFilter = std::size_t{1} << 16;

constexpr bool is_gap(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr std::uint64_t shifted(std::uint64_t tail, char c) { return tail << 8 | static_cast<unsigned char>(c); }

std::string reversed_characters(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const std::size_t after_lead = skip_back(text, text.size(), [](char c) { return (c & 0xc0) == 0x80; });
    const std::size_t begin = after_lead - std::min<std::size_t>(after_lead, 1);
    out += text.substr(begin);
    text = text.substr(0, begin);
  }
  return out;
}

class GramTable {
 public:
  explicit GramTable(bool skips_gaps) : skips_gaps_(skips_gaps) {}

  // A form shorter than `length` counts only whole.
  void add(std::string_view name, std::string form, std::size_t length, std::size_t step = 1) {
    if (skips_gaps_) std::erase_if(form, is_gap);
    if (form.size() < kTailBytes) return;
    length = std::min(length, form.size());
    const Form& kept = forms_.emplace_back(Form{name, std::move(form)});
    for (std::size_t at = 0; at + length <= kept.text.size(); at += step) {
      const std::string_view text = std::string_view(kept.text).substr(at, length);
      const auto gaps = static_cast<std::size_t>(std::ranges::count_if(text, is_gap));
      if (!skips_gaps_ && (gaps == 0 || length - gaps < kFewestMarks)) continue;
      std::uint64_t tail = 0;
      for (const char c : last_bytes(text, kTailBytes)) tail = shifted(tail, c);
      grams_.push_back({tail, text, &kept});
    }
    lengths_.insert(length);
  }

  void seal() {
    std::ranges::sort(grams_, {}, [](const Gram& gram) { return std::tie(gram.tail, gram.text, gram.form->name); });
    const auto repeats = std::ranges::unique(grams_, {}, &Gram::text);
    grams_.erase(repeats.begin(), repeats.end());
    const std::size_t bits = std::bit_ceil(std::max(grams_.size() * kFilterBitsPerGram, kSmallestFilter));
    shift_ = 64 - std::countr_zero(bits);
    filter_.resize(bits / 64);
    for (const Gram& gram : grams_) filter_[slot(gram.tail) / 64] |= std::uint64_t{1} << slot(gram.tail) % 64;
  }

  void search(std::string_view text, const Matcher& label, std::vector<Find>& finds) const {
    if (grams_.empty()) return;
    const std::size_t first = finds.size();
    Recent recent;
    std::uint64_t tail = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (skips_gaps_ && is_gap(text[at])) continue;
      tail = shifted(tail, text[at]);
      recent.add(at);
      if ((filter_[slot(tail) / 64] >> slot(tail) % 64 & 1) == 0) continue;
      const Gram* gram = gram_ending(text, recent, tail);
      if (gram == nullptr) continue;
      const std::size_t begin = recent.back(gram->text.size());
      if (finds.size() > first && finds.back().name == gram->form->name && begin < finds.back().range.end) {
        finds.back().range = {std::min(begin, finds.back().range.begin), at + 1};
      } else {
        finds.push_back({{.range = {begin, at + 1}, .name = gram->form->name}, &label});
      }
    }
  }

 private:
  struct Form {
    std::string_view name;
    std::string text;
  };
  struct Gram {
    std::uint64_t tail;
    std::string_view text;
    const Form* form;
  };

  // The places of the last bytes that counted.
  struct Recent {
    std::array<std::size_t, std::bit_ceil(kHexGram)> places{};
    std::size_t count = 0;

    void add(std::size_t place) { places[count++ % places.size()] = place; }
    [[nodiscard]] std::size_t back(std::size_t steps) const { return places[(count - steps) % places.size()]; }
  };

  [[nodiscard]] std::uint64_t slot(std::uint64_t tail) const { return tail * 0x9e3779b97f4a7c15U >> shift_; }

  // The longest gram that ends with the latest byte, or null.
  [[nodiscard]] const Gram* gram_ending(std::string_view text, const Recent& recent, std::uint64_t tail) const {
    const auto alike = std::ranges::equal_range(grams_, tail, {}, &Gram::tail);
    if (alike.empty()) return nullptr;
    std::array<char, kHexGram> bytes{};
    const std::size_t seen = std::min(recent.count, bytes.size());
    for (std::size_t i = 0; i < seen; ++i) bytes[i] = text[recent.back(seen - i)];
    for (const std::size_t length : lengths_) {
      const std::string_view wanted = last_bytes({bytes.data(), seen}, length);
      const auto gram = std::ranges::lower_bound(alike, wanted, {}, &Gram::text);
      if (gram != alike.end() && gram->text == wanted) return &*gram;
    }
    return nullptr;
  }

  bool skips_gaps_;
  std::deque<Form> forms_;  // which never move
  std::vector<Gram> grams_;
  std::set<std::size_t, std::greater<>> lengths_;
  std::vector<std::uint64_t> filter_;
  int shift_ = 0;
};

class FragmentSearch final : public Search {
 public:
  FragmentSearch(std::span<const KnownValue> values, bool across_lines) : across_lines_(across_lines) {
    for (const auto& [name, value] : values) add(name, value);
    packed_.seal();
    spaced_.seal();
  }

  void search(std::string_view passage, std::vector<Find>& finds) const override {
    packed_.search(passage, label_, finds);
    spaced_.search(passage, label_, finds);
  }

  [[nodiscard]] bool may_run_on(std::string_view /*passage*/) const override { return across_lines_; }
  [[nodiscard]] bool has_rule(std::string_view id) const override { return id == label_.id(); }

 private:
  void add(std::string_view name, std::string_view value) {
    const std::set<std::string> reversals = {std::string(value.rbegin(), value.rend()), reversed_characters(value)};
    std::set<std::string> forms = plain_spellings(value);
    forms.insert(reversals.begin(), reversals.end());
    for (const std::string& form : forms) {
      packed_.add(name, form, kShortestFragment);
      spaced_.add(name, form, kShortestFragment);
    }
    add_encodings(name, value);
    if (value.size() >= kSurelyDecoded) return;
    for (const std::string& reversal : reversals) add_encodings(name, reversal);
  }

  void add_encodings(std::string_view name, std::string_view bytes) {
    for (const std::string& hex : hex_spellings(bytes)) packed_.add(name, hex, kHexGram, 2);
    for (const std::string& digits : base64_spellings(bytes)) packed_.add(name, digits, kBase64Gram);
  }

  Label label_{std::string(kKnownSecretRule), Kind::kKnownValue};
  bool across_lines_;
  GramTable packed_{true};
  GramTable spaced_{false};  // for fragments that are long enough only with the value's own whitespace
};

}  // namespace

std::unique_ptr<Search> fragment_search(std::span<const KnownValue> values, bool across_lines) {
  return std::make_unique<FragmentSearch>(values, across_lines);
}

}  // namespace glovebox::scrubber
