#include "scrubber/scanner.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <tuple>

#include "scrubber/characters.h"
#include "scrubber/decode/escapes.h"
#include "scrubber/decode/radix.h"
#include "scrubber/json_safety.h"

namespace glovebox::scrubber {
namespace {

constexpr int kMostRescans = 3;
constexpr std::array kDecoders = {&kEscapeDecoder, &kRadixDecoder};

ByteRange passage_at(std::span<const std::size_t> ends, std::size_t offset) {
  const auto end = std::ranges::upper_bound(ends, offset);
  return {end == ends.begin() ? 0 : end[-1], *end};
}

// Takes a find whose range is within `passage` of `text`, and keeps it with its range in `text`.
void keep(std::string_view text, ByteRange passage, Find find, std::vector<Find>& finds) {
  const std::string_view own = slice(text, passage);
  // Where a guessed value ends is uncertain. A known one goes whole, whatever that breaks.
  if (find.matcher->kind() == Kind::kContext) find.range = within_string(own, find.range);
  if (find.range.begin == find.range.end) return;
  find.range = whole_escapes(own, find.range);
  find.range = {passage.begin + find.range.begin, passage.begin + find.range.end};
  finds.push_back(std::move(find));
}

// Among overlapping finds the surest kind names the whole, then the widest, then the most decoded.
bool outranks(const Find& a, const Find& b) {
  const auto rank = [](const Find& find) {
    return std::tuple(-static_cast<int>(find.matcher->kind()), find.range.end - find.range.begin, find.depth);
  };
  if (rank(a) != rank(b)) return rank(a) > rank(b);
  return std::tie(a.matcher->id(), a.secret, a.continues) < std::tie(b.matcher->id(), b.secret, b.continues);
}

std::vector<Find> merge(std::vector<Find> finds) {
  std::ranges::sort(finds, {}, [](const Find& find) { return find.range.begin; });
  std::vector<Find> merged;
  for (auto next = finds.begin(); next != finds.end();) {
    auto best = next;
    auto named = next;
    ByteRange whole = next->range;
    for (++next; next != finds.end() && next->range.begin < whole.end; ++next) {
      whole.end = std::max(whole.end, next->range.end);
      if (outranks(*next, *best)) best = next;
      if (!next->name.empty() && (named->name.empty() || outranks(*next, *named))) named = next;
    }
    // A known value keeps its name and its fingerprint under a provider's marker.
    if (!named->name.empty() && named != best)
      std::tie(best->name, best->secret) = std::tie(named->name, named->secret);
    merged.emplace_back(std::move(*best)).range = whole;
  }
  return merged;
}

}  // namespace

std::string marker_for(const Matcher& matcher) { return fmt::format("{}{}]", kMarkerStart, matcher.id()); }

Scanner::Scanner(const Sources& sources) : wanted_(&sources) {
  for (const Catalog* catalog : sources.catalogs) sources_.push_back({catalog, KeywordSearch(catalog->index())});
}

std::vector<Find> Scanner::scan(std::string_view text, std::span<const std::size_t> ends) {
  std::vector<Find> finds;
  scan_layer(text, ends, 0, finds);
  finds = merge(std::move(finds));

  std::vector<Find> settled;
  for (auto first = finds.begin(); first != finds.end();) {
    const ByteRange passage = passage_at(ends, first->range.begin);
    const auto last = std::find_if(first, finds.end(), [&](const Find& find) { return find.range.end > passage.end; });
    std::vector<Find> own(std::make_move_iterator(first), std::make_move_iterator(last));
    for (int round = 0; round < kMostRescans && rescan(text, passage, own);) ++round;
    std::ranges::move(own, std::back_inserter(settled));
    first = last;
  }
  return settled;
}

// A marker can give its neighbour the word boundary that it lacked. Scanning the passage as it will be written finds
// now what a second scrub would.
bool Scanner::rescan(std::string_view text, ByteRange passage, std::vector<Find>& finds) {
  Layer redacted;
  std::size_t copied = passage.begin;
  for (const Find& find : finds) {
    redacted.copy(text, {copied, find.range.begin});
    const std::string marker = marker_for(*find.matcher);
    redacted.append(marker, find.range, {find.range.end - find.range.begin, marker.size()});
    copied = find.range.end;
  }
  redacted.copy(text, {copied, passage.end});

  std::vector<Find> more;
  scan_layer(redacted.bytes(), std::array{redacted.bytes().size()}, 0, more);
  if (more.empty()) return false;
  for (Find& find : more) {
    find.range = redacted.source_of(find.range);
    finds.push_back(std::move(find));
  }
  finds = merge(std::move(finds));
  return true;
}

void Scanner::scan_layer(std::string_view text, std::span<const std::size_t> ends, int depth,
                         std::vector<Find>& finds) {
  for (Source& source : sources_) {
    std::vector<KeywordHit> hits = source.search.hits(text);
    for (auto first = hits.begin(); first != hits.end();) {
      const ByteRange passage = passage_at(ends, first->end - 1);
      const auto last = std::find_if(first, hits.end(), [&](const KeywordHit& hit) { return hit.end > passage.end; });
      confirm(*source.catalog, text, passage, {first, last}, depth, finds);
      first = last;
    }
  }
  for (const Search* search : wanted_->searches) {
    std::vector<Find> found;
    ByteRange passage;
    for (const std::size_t end : ends) {
      passage = {passage.end, end};
      found.clear();
      search->search(slice(text, passage), found);
      for (Find& find : found) {
        find.depth = depth;
        offer(text, passage, std::move(find), finds);
      }
    }
  }
  if (depth == kDeepestLayer) return;

  ByteRange passage;
  const LayerVisitor scan_decoded = [&](const Layer& layer) {
    std::vector<Find> inner;
    scan_layer(layer.bytes(), std::array{layer.bytes().size()}, depth + 1, inner);
    for (Find& find : inner) {
      find.range = layer.source_of(find.range);
      keep(text, passage, std::move(find), finds);
    }
  };
  for (const Decoder* decoder : kDecoders) {
    for (std::size_t at = decoder->next_candidate(text, 0); at != kNowhere;
         at = decoder->next_candidate(text, passage.end)) {
      passage = passage_at(ends, at);
      decoder->decode(slice(text, passage), scan_decoded);
    }
  }
}

void Scanner::confirm(const Catalog& catalog, std::string_view text, ByteRange passage, std::span<KeywordHit> hits,
                      int depth, std::vector<Find>& finds) const {
  std::ranges::sort(
      hits, {}, [&](const KeywordHit& hit) { return std::tuple(catalog.owner_of(hit).matcher, hit.end, hit.keyword); });
  const std::string_view own = slice(text, passage);
  const Matcher* current = nullptr;
  std::size_t settled = 0;
  std::vector<Match> matches;
  for (const KeywordHit& hit : hits) {
    const Catalog::Owner& owner = catalog.owner_of(hit);
    const Matcher* matcher = &catalog.matcher(owner.matcher);
    if (std::exchange(current, matcher) != matcher) settled = 0;
    const std::size_t end = hit.end - passage.begin;
    if (end <= settled) continue;
    matches.clear();
    settled = matcher->confirm({own, {end - owner.keyword_size, end}, settled}, matches);
    for (Match& match : matches) offer(text, passage, {std::move(match), matcher, depth}, finds);
  }
}

void Scanner::offer(std::string_view text, ByteRange passage, Find find, std::vector<Find>& finds) const {
  if (is_already_redacted(slice(text, passage), find) || (wanted_->is_allowed && wanted_->is_allowed(find))) return;
  keep(text, passage, std::move(find), finds);
}

bool Scanner::has_rule(std::string_view id) const {
  const auto has = [&](const auto* source) { return source->has_rule(id); };
  return std::ranges::any_of(wanted_->catalogs, has) || std::ranges::any_of(wanted_->searches, has);
}

// Only a marker that names a real rule counts, or a job could hide a secret by dressing it as one.
bool Scanner::is_already_redacted(std::string_view passage, const Find& find) const {
  constexpr std::size_t kLongestMarker = kMarkerStart.size() + kLongestRuleId + 1;
  const auto [begin, end] = find.range;
  const std::string_view near = passage.substr(0, end + kLongestMarker);
  for (std::size_t at = near.find(kMarkerStart, begin - std::min(begin, kLongestMarker)); at < end;
       at = near.find(kMarkerStart, at + 1)) {
    const std::string_view rest = near.substr(at + kMarkerStart.size(), kLongestRuleId + 1);
    const std::size_t close = rest.find(']');
    if (close == kNowhere || !has_rule(rest.substr(0, close))) continue;
    const std::size_t marker_end = at + kMarkerStart.size() + close + 1;
    if (find.matcher->kind() == Kind::kContext ? marker_end > begin : at <= begin && end <= marker_end) return true;
  }
  return false;
}

}  // namespace glovebox::scrubber
