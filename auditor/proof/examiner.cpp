#include "auditor/proof/examiner.h"

#include <algorithm>

#include "auditor/proof/stored_tree.h"

namespace glovebox::auditor {
namespace {

constexpr std::size_t kMostRangesHeld = 1 << 20;

std::vector<std::pair<std::int64_t, std::int64_t>> ranges_in(JsonView facts) {
  std::vector<std::pair<std::int64_t, std::int64_t>> ranges;
  for (const JsonView range : facts.at("records").items()) {
    const std::vector<JsonView> ends = range.items();
    if (ends.size() != 2) throw Malformed();
    ranges.emplace_back(ends[0].integer(), ends[1].integer());
  }
  return ranges;
}

std::string after(std::string_view select, std::string_view column, std::int64_t first, std::string_view order) {
  return first == 0 ? fmt::format("{} ORDER BY {}", select, order)
                    : fmt::format("{} WHERE {} >= {} ORDER BY {}", select, column, first, order);
}

}  // namespace

Examiner::Examiner(store::Transaction& transaction, const VerifyOptions& options, std::int64_t first)
    : transaction_(transaction),
      options_(options),
      keys_(options.keys.value_or(PublicKeys())),
      restores_(transaction, keys_),
      outside_(options.checkpoints),
      erased_(transaction, "erased", after("SELECT seq, erasure_seq FROM audit.erased", "seq", first, "seq")),
      nodes_(transaction, "nodes",
             after("SELECT last_seq, level, hash FROM audit.tree", "last_seq", first, "last_seq, level")),
      stored_(transaction, "stored", after("SELECT size, note FROM audit.checkpoints", "size", first, "size")) {
  std::erase_if(outside_, [&](const Checkpoint& each) { return each.size < first || restores_.excuses(each); });
  std::ranges::sort(outside_, std::greater(), &Checkpoint::size);
}

Examiner::Found Examiner::resume(std::string& previous_hash) {
  if (options_.resume_from && options_.resume_from->size > 0) {
    const Checkpoint& start = *options_.resume_from;
    const std::int64_t size = transaction_.query("SELECT coalesce(max(seq) + 1, 0) FROM audit.records")[0].integer(0);
    // The last leaf is added by hand, so that the root vouches for it too.
    StoredTree stored(transaction_);
    tree_ = stored.frontier(start.size - 1);
    previous_hash = stored.node(0, start.size - 1);
    tree_.add(previous_hash);
    if (tree_.root() != start.root) return mismatch(transaction_, keys_, start, size, 0);
    signed_ = anchored_ = start.size;
  }
  return check_checkpoints();
}

// An erasure comes later in the log than what it erased, so it is fetched ahead. Its signature vouches for it.
const Examiner::Ranges& Examiner::listed_by(std::int64_t erasure) {
  if (const auto known = erasures_.find(erasure); known != erasures_.end()) return known->second;
  if (ranges_held_ > kMostRangesHeld) {
    erasures_.clear();
    ranges_held_ = 0;
  }
  Ranges ranges;
  for (auto& [seq, record] : load_records(transaction_, {&erasure, 1})) {
    record.payloads.clear();  // they are judged when the walk gets there
    if (is_signed_as(record, Kind::kErasure, keys_)) ranges = ranges_in(JsonDocument(record.body).root().at("facts"));
  }
  ranges_held_ += ranges.size() + 8;
  return erasures_[erasure] = std::move(ranges);
}

Examiner::Found Examiner::check_erasure(bool& erased) {
  const std::int64_t seq = tree_.size();
  const store::Row* row = erased_.peek();
  erased = row != nullptr && row->integer(0) <= seq;
  if (!erased) return std::nullopt;
  const std::int64_t marked = row->integer(0);
  const Ranges& ranges = listed_by(row->integer(1));
  erased_.advance();
  const auto range = std::ranges::lower_bound(ranges, seq, {}, &Ranges::value_type::second);
  if (marked == seq && range != ranges.end() && range->first <= seq) return std::nullopt;
  return Damage{marked, Harm::kErasure,
                options_.keys ? "it is marked as erased, and no erasure that a trusted key signed lists it"
                              : "it is marked as erased, and without public keys that cannot be told from a forgery"};
}

Examiner::Found Examiner::check_signed(const Record& record, Kind kind, JsonView facts) {
  const Signed verdict = options_.keys ? check_signature(record.body, keys_) : Signed::kWell;
  if (verdict != Signed::kWell) {
    return Damage{record.seq, Harm::kSignature,
                  verdict == Signed::kBadly
                      ? fmt::format("it is a {} record without a valid signature", name_of(kind))
                      : "none of the public keys signed it; it is forged, or the keys were rotated since you got them"};
  }
  if (kind != Kind::kErasure) return std::nullopt;
  std::int64_t listed = 0;
  for (const auto& [first, last] : options_.keys ? ranges_in(facts) : Ranges()) listed += last - first + 1;
  const std::int64_t done =
      transaction_.query("SELECT count(*) FROM audit.erased WHERE erasure_seq = $1", {record.seq})[0].integer(0);
  if (done == listed) return std::nullopt;
  return Damage{record.seq, Harm::kErasure,
                fmt::format("it lists {} records, and {} are marked as erased by it", listed, done)};
}

// A node is stored with the first checkpoint that covers it.
Examiner::Found Examiner::check_node(const Node& node) {
  const std::int64_t last = tree_.size() - 1;
  const store::Row* row = nodes_.peek();
  const bool here = row != nullptr && row->integer(0) <= last;
  if (!here && stored_.peek() == nullptr) return std::nullopt;
  if (here && row->integer(0) == last && row->integer(1) == node.level && row->bytes(2) == node.hash) {
    nodes_.advance();
    return std::nullopt;
  }
  return Damage{
      std::max(signed_, node.index << node.level), Harm::kTree,
      fmt::format("audit.tree does not hold the node that the records up to {} give: it was changed, or they were",
                  last)};
}

Examiner::Found Examiner::compare(const Checkpoint& checkpoint) {
  if (checkpoint.size != tree_.size() || checkpoint.root != tree_.root()) {
    return mismatch(transaction_, keys_, checkpoint, tree_.size(), signed_);
  }
  signed_ = checkpoint.size;
  return std::nullopt;
}

Examiner::Found Examiner::check_checkpoints() {
  for (const store::Row* row = stored_.peek(); row != nullptr && row->integer(0) <= tree_.size();
       row = stored_.peek()) {
    if (options_.keys) {
      const auto opened = open_checkpoint(row->text(1), keys_);
      if (!opened || opened->size != row->integer(0)) {
        return Damage{std::max<std::int64_t>(tree_.size() - 1, 0), Harm::kCheckpoint,
                      "the stored checkpoint that ends with it is wrong: " +
                          (opened ? "it is of another size" : opened.error().message)};
      }
      if (auto damage = compare(*opened)) return damage;
    }
    stored_.advance();
  }
  for (; !outside_.empty() && outside_.back().size <= tree_.size(); outside_.pop_back()) {
    if (auto damage = compare(outside_.back())) return damage;
    anchored_ = tree_.size();
  }
  return std::nullopt;
}

Examiner::Found Examiner::check(const Record& record, std::string_view kind, JsonView facts) {
  const auto known = from_name<Kind>(kind);
  if (!known) return Damage{record.seq, Harm::kUnreadable, "its kind is unknown"};
  Found damage = needs_signature(*known) ? check_signed(record, *known, facts) : std::nullopt;
  if (damage) return damage;
  tree_.add(record.hash, [&](const Node& node) {
    if (!damage && node.level >= kLowestStoredLevel) damage = check_node(node);
  });
  return damage ? damage : check_checkpoints();
}

Examiner::Found Examiner::check_end() {
  if (!outside_.empty()) return compare(outside_.front());
  const std::int64_t end = tree_.size();
  if (stored_.peek() != nullptr) return Damage{end, Harm::kMissing, "it is gone, and a stored checkpoint covers it"};
  if (nodes_.peek() != nullptr) return Damage{end, Harm::kTree, "audit.tree has a node that no records give"};
  if (const store::Row* row = erased_.peek())
    return Damage{row->integer(0), Harm::kErasure, "it is marked as erased, and does not exist"};
  return std::nullopt;
}

}  // namespace glovebox::auditor
