#include "scrubber/passages.h"

#include <algorithm>

#include "scrubber/characters.h"
#include "scrubber/decode/blocks.h"
#include "scrubber/decode/escapes.h"
#include "scrubber/decode/radix.h"
#include "scrubber/decode/wrapping.h"
#include "scrubber/detect/armour.h"
#include "scrubber/detect/context.h"

namespace glovebox::scrubber {
namespace {

constexpr std::size_t kLineTail = 512;
constexpr int kHeaderLines = 8;     // from BEGIN to the body
constexpr int kLinesAfterBody = 4;  // a short last line, a checksum and a stray line, before END
constexpr std::size_t kShortestBodyLine = 16;
constexpr int kFewestDashes = 4;

// Only counts the dashes near the end.
bool may_end_in_armour(std::string_view line) {
  if (line.size() < kBlockSize) return false;
  const char* last = line.data() + line.size() - kBlockSize;
  const char* before = last - std::min(kBlockSize, line.size() - kBlockSize);
  const std::uint64_t dashes = bits_of(load_block(before) == '-') << kBlockSize | bits_of(load_block(last) == '-');
  return dashes != 0 && std::popcount(dashes) >= kFewestDashes;
}

// Settles nearly every line, with no branch that depends on its length: it ends in neither armour nor wrapped digits.
bool ends_plainly(std::string_view text) {
  if (text.size() < 2 * kBlockSize) return false;
  const char* last = text.data() + text.size() - kBlockSize;
  std::uint64_t dashes = bits_of(load_block(last - kBlockSize) == '-') << kBlockSize | bits_of(load_block(last) == '-');
  for (int i = 1; i < kFewestDashes; ++i) dashes &= dashes - 1;
  return dashes == 0 && (base64_bits(last - 1) != 0xffff);
}

bool holds_body_line(std::string_view line) {
  for (std::size_t at = 0; at < line.size(); ++at) {
    const std::size_t end = skip(line, at, is_base64);
    const std::string_view word = line.substr(at, end - at);
    if (word.size() >= kShortestBodyLine && std::ranges::any_of(word, is_upper)) return true;
    at = end;
  }
  return false;
}

}  // namespace

Passages::Passages(std::string_view text, std::span<const std::size_t> ends, std::string_view earlier)
    : text_(text), ends_(ends), earlier_size_(earlier.size()) {
  if (!earlier.empty()) seam_.append(earlier).append(text.substr(0, kLookBehind));
}

Passage Passages::at(std::size_t offset) const {
  // Galloping from the last answer, since offsets mostly come in order and close together.
  if (last_ > 0 && ends_[last_ - 1] > offset) last_ = 0;
  std::size_t step = 1;
  for (; last_ + step < ends_.size() && ends_[last_ + step - 1] <= offset; step *= 2) last_ += step;
  const auto near = ends_.subspan(last_, std::min(step, ends_.size() - last_));
  const auto end = std::ranges::upper_bound(near, offset);
  last_ += static_cast<std::size_t>(end - near.begin());
  const std::size_t begin = last_ == 0 ? 0 : ends_[last_ - 1];
  const std::string_view earlier = begin >= kLookBehind || seam_.empty()
                                       ? text_.substr(0, begin)
                                       : std::string_view(seam_).substr(0, earlier_size_ + begin);
  return {slice(text_, {begin, *end}), begin, last_bytes(earlier, kLookBehind)};
}

bool PassageDivider::is_inside_key(std::string_view line) {
  if (key_patience_ == 0 && !may_end_in_armour(line)) return false;
  const Layer layer = unescape(line);
  const std::string_view plain = layer.bytes();
  const std::size_t phrase = plain.rfind(kArmourPhrase);
  if (const auto armour = phrase == kNowhere ? std::nullopt : armour_around(plain, phrase)) {
    key_patience_ = armour->begins ? kHeaderLines : 0;
  } else if (key_patience_ > 0) {
    key_patience_ = holds_body_line(plain) ? std::max(key_patience_, kLinesAfterBody) : key_patience_ - 1;
  }
  return key_patience_ > 0;
}

bool PassageDivider::is_inside_wrapping(std::string_view line) {
  if (wrapped_width(line) > 0) {
    // Only binary data can be a key that lacks its BEGIN line, and so needs to wait for an END line.
    wrapping_patience_ = encodes_text(last_bytes(trim(line), kShortestRun)) ? 0 : 2;
    return true;
  }
  if (wrapping_patience_ == 0) return false;
  const std::string_view word = trim(line);
  const bool digits = !word.empty() && std::ranges::all_of(word, [](char c) { return is_base64(c) || c == '='; });
  wrapping_patience_ = digits ? wrapping_patience_ - 1 : 0;
  return digits;
}

void PassageDivider::divide(std::string_view text, std::size_t from, std::vector<std::size_t>& ends) {
  const bool only_stock = sources_->unfinished_values.empty() && sources_->searches.empty();
  for_each_byte(text, from, '\n', [&](std::size_t at) {
    const bool plain = only_stock && key_patience_ == 0 && wrapping_patience_ == 0 && ends_plainly(text.substr(0, at));
    if (plain || ends_passage(slice(text, {passage_begin_, at + 1}), line_begin_ - passage_begin_)) {
      passage_begin_ = at + 1;
      ends.push_back(passage_begin_);
    }
    line_begin_ = at + 1;
    ++newlines_;
  });
}

void PassageDivider::drop(std::size_t count) {
  line_begin_ -= std::min(line_begin_, count);
  passage_begin_ -= std::min(passage_begin_, count);
}

// `text` is the passage so far, and ends with the line's newline. Only the end of a long line is read.
bool PassageDivider::ends_passage(std::string_view text, std::size_t line_begin) {
  const std::string_view line = last_bytes(text.substr(line_begin, text.size() - 1 - line_begin), kLineTail);
  const bool in_key = is_inside_key(line);
  const bool in_wrapping = is_inside_wrapping(line);
  return !in_key && !in_wrapping &&
         std::ranges::none_of(sources_->unfinished_values, [&](const auto& start) { return text.ends_with(start); }) &&
         std::ranges::none_of(sources_->searches, [&](const Search* search) { return search->may_run_on(text); });
}

}  // namespace glovebox::scrubber
