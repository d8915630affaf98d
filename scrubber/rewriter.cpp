#include "scrubber/rewriter.h"

#include <algorithm>
#include <utility>

#include "scrubber/bare_numbers.h"
#include "scrubber/characters.h"
#include "scrubber/decode/blocks.h"
#include "scrubber/detect/context.h"

namespace glovebox::scrubber {

Rewriter::Rewriter(const Sources& sources, Observer observer)
    : scanner_(sources), divider_(sources), observer_(std::move(observer)) {}

void Rewriter::write(std::string_view bytes, std::string& out) {
  while (!bytes.empty()) {
    const std::size_t before = held_.size();
    const std::string_view piece = bytes.substr(0, kWindow - before);
    bytes.remove_prefix(piece.size());
    held_ += piece;
    divider_.divide(held_, before, ends_);
    if (!ends_.empty()) {
      release_passages(out);
    } else if (held_.size() == kWindow) {
      release_window(out);
    }
  }
}

void Rewriter::finish(std::string& out) {
  if (held_.empty()) return;
  ends_.push_back(held_.size());
  release_passages(out);
}

void Rewriter::release_passages(std::string& out) {
  const std::size_t end = ends_.back();
  release(end, out);
  cut_short_ = nullptr;
  drop(end);
}

void Rewriter::release_window(std::string& out) {
  ends_.push_back(kWindow);
  release(kWindow - kOverlap, out);
  drop(kWindow - 2 * kOverlap);
}

// Writes out the text before `up_to`, and all of any secret that starts there.
void Rewriter::release(std::size_t up_to, std::string& out) {
  const std::string_view text = std::string_view(held_).substr(0, ends_.back());
  std::vector<Find> finds = scanner_.scan({text, ends_, earlier_});
  ends_.clear();

  // The start of a secret longer than the overlap is out of sight, so it is taken to last as long as its word.
  if (cut_short_ != nullptr) {
    const auto in_word = [](char c) { return !is_space(c) && !is_one_of(c, "\"'\\"); };
    finds.insert(finds.begin(), Find{{{0, skip(text, released_, in_word)}, {}, true}, std::exchange(cut_short_, {})});
  }

  const auto newlines_in = [&](std::size_t begin, std::size_t end) {
    std::size_t count = 0;
    for_each_byte(std::string_view(held_).substr(0, end), begin, '\n', [&](std::size_t /*at*/) { ++count; });
    return count;
  };
  std::size_t counted = finds.empty() ? held_.size() : finds.front().range.begin;
  std::size_t line = divider_.newlines() + 1 - newlines_in(counted, held_.size());
  BareNumbers numbers(text);
  for (const Find& find : finds) {
    if (find.range.end <= released_) continue;
    if (find.range.begin >= up_to) break;
    const bool goes_on = after_marker_ && find.range.begin < released_;
    copy(find.range.begin, out);
    std::string marker = goes_on ? "" : marker_for(*find.matcher);
    if (!goes_on && numbers.is_one(find.range)) marker = fmt::format("\"{}\"", marker);
    line += newlines_in(counted, find.range.begin);
    counted = find.range.begin;
    observer_({find, {dropped_ + released_, dropped_ + find.range.end}, {written_, written_ + marker.size()}, line});
    out += marker;
    written_ += marker.size();
    released_ = find.range.end;
    after_marker_ = true;
    if (released_ == text.size()) cut_short_ = find.matcher;
  }
  copy(up_to, out);
}

void Rewriter::copy(std::size_t up_to, std::string& out) {
  if (up_to <= released_) return;
  out.append(held_, released_, up_to - released_);
  written_ += up_to - released_;
  released_ = up_to;
  after_marker_ = false;
}

void Rewriter::drop(std::size_t count) {
  earlier_ += last_bytes(std::string_view(held_).substr(0, count), kLookBehind);
  earlier_.erase(0, earlier_.size() - std::min(earlier_.size(), kLookBehind));
  held_.erase(0, count);
  dropped_ += count;
  released_ -= count;
  divider_.drop(count);
}

}  // namespace glovebox::scrubber
