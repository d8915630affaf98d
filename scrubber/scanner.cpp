#include "scrubber/scanner.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <tuple>

#include "scrubber/characters.h"
#include "scrubber/decode/escapes.h"
#include "scrubber/decode/radix.h"
#include "scrubber/decode/runs.h"
#include "scrubber/detect/nearby.h"
#include "scrubber/json_safety.h"

namespace glovebox::scrubber {
namespace {

constexpr int kMostRescans = 3;

// Takes a find whose range is in the passage, and keeps it with its range in the whole text.
void keep(const Passage& passage, Find find, std::vector<Find>& finds) {
  // Where a guessed value ends is uncertain. A known one goes whole, whatever that breaks.
  if (find.matcher->kind() == Kind::kContext) find.range = within_string(passage.text, find.range);
  if (find.range.begin == find.range.end) return;
  find.range = whole_escapes(passage.text, find.range);
  find.range = {passage.begin + find.range.begin, passage.begin + find.range.end};
  finds.push_back(std::move(find));
}

// Among overlapping finds the surest kind names the whole, then the widest, then a rule with a keyword, then the
// most decoded.
bool outranks(const Find& a, const Find& b) {
  const auto rank = [](const Find& find) {
    return std::tuple(-static_cast<int>(find.matcher->kind()), find.range.end - find.range.begin,
                      !find.matcher->keywords().empty(), find.depth);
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

std::vector<Find> Scanner::scan(const Passages& passages) {
  std::vector<Find> finds;
  scan_layer(passages, 0, finds);
  finds = merge(std::move(finds));

  std::vector<Find> settled;
  for (auto first = finds.begin(); first != finds.end();) {
    const Passage passage = passages.at(first->range.begin);
    const auto last =
        std::find_if(first, finds.end(), [&](const Find& find) { return find.range.end > passage.end(); });
    std::vector<Find> own(std::make_move_iterator(first), std::make_move_iterator(last));
    for (int round = 0; round < kMostRescans && rescan(passage, own);) ++round;
    std::ranges::move(own, std::back_inserter(settled));
    first = last;
  }
  return settled;
}

// A marker can give its neighbour the word boundary that it lacked. Scanning the passage as it will be written, and
// as it will then be divided, finds now what a second scrub would.
bool Scanner::rescan(const Passage& passage, std::vector<Find>& finds) {
  Layer redacted;
  std::size_t copied = 0;
  for (const Find& find : finds) {
    const ByteRange range{find.range.begin - passage.begin, find.range.end - passage.begin};
    redacted.copy(passage.text, {copied, range.begin});
    const std::string marker = marker_for(*find.matcher);
    redacted.append(marker, range, {range.end - range.begin, marker.size()});
    copied = range.end;
  }
  redacted.copy(passage.text, {copied, passage.text.size()});

  std::vector<std::size_t> ends;
  PassageDivider(*wanted_).divide(redacted.bytes(), 0, ends);
  if (ends.empty() || ends.back() != redacted.bytes().size()) ends.push_back(redacted.bytes().size());
  std::vector<Find> more;
  scan_layer({redacted.bytes(), ends, passage.earlier}, 0, more);
  if (more.empty()) return false;
  for (Find& find : more) {
    const ByteRange range = redacted.source_of(find.range);
    find.range = {passage.begin + range.begin, passage.begin + range.end};
    finds.push_back(std::move(find));
  }
  finds = merge(std::move(finds));
  return true;
}

void Scanner::scan_layer(const Passages& passages, int depth, std::vector<Find>& finds) {
  const std::string_view text = passages.text();
  scan_keywords(passages, depth, finds);
  scan_runs(passages, depth, finds);
  for (const Search* search : wanted_->searches) {
    for (std::size_t at = 0; at < text.size();) {
      const Passage passage = passages.at(at);
      std::vector<Find> found;
      search->search(passage.text, found);
      for (Find& find : found) offer(passage, std::move(find), depth, finds);
      at = passage.end();
    }
  }
  if (depth == kDeepestLayer) return;
  for (std::size_t at = next_escape(text, 0); at != kNowhere;) {
    const Passage passage = passages.at(at);
    decode_escapes(passage.text, [&](const Layer& layer) { scan_decoded(passage, layer, depth, finds); });
    at = next_escape(text, passage.end());
  }
}

void Scanner::scan_keywords(const Passages& passages, int depth, std::vector<Find>& finds) {
  for (Source& source : sources_) {
    std::vector<KeywordHit> hits = source.search.hits(passages.text());
    for (auto first = hits.begin(); first != hits.end();) {
      const Passage passage = passages.at(first->end - 1);
      const auto last = std::find_if(first, hits.end(), [&](const KeywordHit& hit) { return hit.end > passage.end(); });
      confirm(*source.catalog, passage, {first, last}, depth, finds);
      first = last;
    }
  }
}

// A long run may be a generated value, or other text encoded.
void Scanner::scan_runs(const Passages& passages, int depth, std::vector<Find>& finds) {
  std::vector<ByteRange> runs = find_runs(passages.text());
  for (auto first = runs.begin(); first != runs.end();) {
    const Passage passage = passages.at(first->begin);
    const auto last = std::find_if(first, runs.end(), [&](const ByteRange& run) { return run.end > passage.end(); });
    const std::span own(first, last);
    for (ByteRange& run : own) run = {run.begin - passage.begin, run.end - passage.begin};
    std::vector<Find> found;
    find_nearby(passage.earlier, passage.text, own, found);
    for (Find& find : found) offer(passage, std::move(find), depth, finds);
    if (depth < kDeepestLayer) {
      decode_radix(passage.text, own, [&](const Layer& layer) { scan_decoded(passage, layer, depth, finds); });
    }
    first = last;
  }
}

void Scanner::scan_decoded(const Passage& passage, const Layer& layer, int depth, std::vector<Find>& finds) {
  std::vector<Find> inner;
  scan_layer({layer.bytes(), std::array{layer.bytes().size()}}, depth + 1, inner);
  for (Find& find : inner) {
    find.range = layer.source_of(find.range);
    keep(passage, std::move(find), finds);
  }
}

void Scanner::confirm(const Catalog& catalog, const Passage& passage, std::span<KeywordHit> hits, int depth,
                      std::vector<Find>& finds) const {
  std::ranges::sort(
      hits, {}, [&](const KeywordHit& hit) { return std::tuple(catalog.owner_of(hit).matcher, hit.end, hit.keyword); });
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
    settled = matcher->confirm({passage.text, {end - owner.keyword_size, end}, settled, passage.earlier}, matches);
    for (Match& match : matches) offer(passage, {std::move(match), matcher}, depth, finds);
  }
}

void Scanner::offer(const Passage& passage, Find find, int depth, std::vector<Find>& finds) const {
  find.depth = depth;
  if (is_already_redacted(passage.text, find) || (wanted_->is_allowed && wanted_->is_allowed(find))) return;
  keep(passage, std::move(find), finds);
}

bool Scanner::has_rule(std::string_view id) const {
  const auto has = [&](const auto* source) { return source->has_rule(id); };
  return is_nearby_rule(id) || std::ranges::any_of(wanted_->catalogs, has) ||
         std::ranges::any_of(wanted_->searches, has);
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
