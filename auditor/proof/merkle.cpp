#include "auditor/proof/merkle.h"

#include <algorithm>
#include <bit>

#include "core/crypto.h"

namespace glovebox::auditor {
namespace {

struct Span {
  std::int64_t begin;
  std::int64_t end;
};

int level_within(std::int64_t count) { return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count))) - 1; }

// `span` starts on a multiple of its largest power of two, as every span of the tree does.
std::vector<std::string> peaks_of(Span span, const NodeSource& nodes) {
  std::vector<std::string> peaks;
  while (span.begin < span.end) {
    const int level = level_within(span.end - span.begin);
    peaks.push_back(nodes(level, span.begin >> level));
    span.begin += std::int64_t{1} << level;
  }
  return peaks;
}

std::string fold(const std::vector<std::string>& peaks) {
  if (peaks.empty()) return sha256({});
  std::string root = peaks.back();
  for (auto peak = peaks.rbegin() + 1; peak != peaks.rend(); ++peak) root = parent_hash(*peak, root);
  return root;
}

// The sibling at each step from the leaf to the root.
std::vector<Span> siblings_of(std::int64_t index, std::int64_t size) {
  std::vector<Span> siblings;
  for (Span span{0, size}; span.end - span.begin > 1;) {
    const std::int64_t middle = span.begin + (std::int64_t{1} << level_within(span.end - span.begin - 1));
    siblings.push_back(index < middle ? Span{middle, span.end} : Span{span.begin, middle});
    (index < middle ? span.end : span.begin) = middle;
  }
  std::ranges::reverse(siblings);
  return siblings;
}

}  // namespace

std::string parent_hash(std::string_view left, std::string_view right) { return sha256({"\x01", left, right}); }

Frontier::Frontier(std::int64_t size, const NodeSource& nodes) : size_(size), peaks_(peaks_of({0, size}, nodes)) {}

void Frontier::add(std::string leaf, const std::function<void(const Node&)>& on_node) {
  Node node{0, size_++, std::move(leaf)};
  while (node.index % 2 == 1) {
    node = {node.level + 1, node.index / 2, parent_hash(peaks_.back(), node.hash)};
    peaks_.pop_back();
    if (on_node) on_node(node);
  }
  peaks_.push_back(std::move(node.hash));
}

std::string Frontier::root() const { return fold(peaks_); }

std::vector<std::string> inclusion_proof(std::int64_t index, std::int64_t size, const NodeSource& nodes) {
  std::vector<std::string> proof;
  for (const Span& sibling : siblings_of(index, size)) proof.push_back(fold(peaks_of(sibling, nodes)));
  return proof;
}

bool proves_inclusion(std::string_view leaf, std::int64_t index, std::int64_t size, std::span<const std::string> proof,
                      std::string_view root) {
  if (index < 0 || index >= size) return false;
  const std::vector<Span> siblings = siblings_of(index, size);
  if (siblings.size() != proof.size()) return false;
  std::string hash(leaf);
  for (std::size_t i = 0; i < proof.size(); ++i) {
    if (proof[i].size() != root.size()) return false;
    hash = siblings[i].begin > index ? parent_hash(hash, proof[i]) : parent_hash(proof[i], hash);
  }
  return hash == root;
}

}  // namespace glovebox::auditor
