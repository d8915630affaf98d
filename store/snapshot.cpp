#include "store/snapshot.h"

#include "store/big_endian.h"

namespace glovebox::store {
namespace {

constexpr std::string_view kSnapshotHeading = "glovebox workspace 1\n";
constexpr std::size_t kNumberBytes = 8;

// Once it has met the end too soon, it gives zeros and empty texts.
class SnapshotReader {
 public:
  explicit SnapshotReader(std::string_view bytes) : rest_(bytes) {}

  std::int64_t number() {
    const std::string_view bytes = take(kNumberBytes);
    return bytes.empty() ? 0 : read_big_endian(bytes);
  }
  std::string text() { return std::string(take(static_cast<std::size_t>(number()))); }

  [[nodiscard]] bool is_cut() const { return cut_; }
  [[nodiscard]] bool is_done() const { return !cut_ && rest_.empty(); }

 private:
  std::string_view take(std::size_t size) {
    cut_ = cut_ || size > rest_.size();
    return cut_ ? std::string_view() : std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  std::string_view rest_;
  bool cut_ = false;
};

}  // namespace

std::string encode_snapshot(const Snapshot& snapshot) {
  std::string bytes(kSnapshotHeading);
  const auto number = [&](std::int64_t value) { append_big_endian<kNumberBytes>(bytes, value); };
  const auto text = [&](std::string_view value) {
    number(std::ssize(value));
    bytes += value;
  };
  number(std::ssize(snapshot.secrets));
  for (const auto& [name, value] : snapshot.secrets) {
    text(name);
    text(value);
  }
  number(std::ssize(snapshot.tree));
  for (const Node& node : snapshot.tree) {
    text(node.path);
    number(static_cast<std::int64_t>(node.kind));
    number(node.mode);
    number(node.modified_s);
    number(node.modified_ns);
    text(node.content);
  }
  return bytes;
}

Expected<Snapshot> decode_snapshot(std::string_view bytes) {
  if (!bytes.starts_with(kSnapshotHeading)) return fail("it was stored by a later release");
  SnapshotReader reader(bytes.substr(kSnapshotHeading.size()));
  Snapshot snapshot;
  for (std::int64_t left = reader.number(); left > 0 && !reader.is_cut(); --left) {
    snapshot.secrets.insert({reader.text(), reader.text()});
  }
  for (std::int64_t left = reader.number(); left > 0 && !reader.is_cut(); --left) {
    snapshot.tree.push_back({reader.text(), static_cast<Node::Kind>(reader.number()),
                             static_cast<std::uint32_t>(reader.number()), reader.number(), reader.number(),
                             reader.text()});
  }
  if (!reader.is_done()) return fail("what is stored is malformed");
  return snapshot;
}

}  // namespace glovebox::store
