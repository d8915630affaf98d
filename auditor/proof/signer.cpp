#include "auditor/proof/signer.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "auditor/proof/restores.h"
#include "auditor/proof/stored_tree.h"
#include "core/fd.h"
#include "core/files.h"
#include "store/cursor.h"

namespace glovebox::auditor {
namespace {

using store::Value;

Fd lock_beside(const std::filesystem::path& file) {
  std::error_code ignored;
  std::filesystem::create_directories(file.parent_path(), ignored);
  const std::string path = file.string() + ".lock";
  Fd lock(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644));
  if (!lock) throw_errno(fmt::format("cannot open {}", path));
  while (::flock(lock.get(), LOCK_EX) != 0) {
    if (errno != EINTR) throw_errno(fmt::format("cannot lock {}", path));
  }
  return lock;
}

// Grows the tree from the smallest earlier checkpoint through each of the others, so the new one extends them all.
class Growth {
 public:
  Growth(store::Transaction& transaction, const PublicKeys& keys, std::vector<Checkpoint> earlier)
      : transaction_(transaction), keys_(keys) {
    size_ = transaction.query("SELECT coalesce(max(seq) + 1, 0) FROM audit.records")[0].integer(0);
    const auto stored = latest_stored_checkpoint(transaction, keys);
    if (stored) earlier.push_back(*stored);
    std::ranges::sort(earlier, {}, &Checkpoint::size);
    // Nodes are stored only as far as a stored checkpoint reaches.
    tree = StoredTree(transaction).frontier(stored ? std::min(earlier.front().size, size_) : 0);

    store::Cursor leaves(transaction, "leaves",
                         fmt::format("SELECT seq, hash FROM audit.records WHERE seq >= {} ORDER BY seq", tree.size()));
    std::int64_t sound = 0;
    for (const Checkpoint& checkpoint : earlier) {
      grow(leaves, std::min(checkpoint.size, size_));
      if (tree.size() != checkpoint.size || tree.root() != checkpoint.root) {
        throw Inconsistent(mismatch(transaction_, keys_, checkpoint, size_, sound));
      }
      sound = checkpoint.size;
    }
    grow(leaves, size_);
  }

  Frontier tree;
  store::Array last_seqs;
  store::Array levels;
  store::Array hashes;

 private:
  void grow(store::Cursor& leaves, std::int64_t size) {
    const std::function<void(const Node&)> keep = [this](const Node& node) {
      if (node.level < kLowestStoredLevel) return;
      last_seqs.add(tree.size() - 1);
      levels.add(std::int64_t{node.level});
      hashes.add(Value::bytes(node.hash));
    };
    for (; tree.size() < size; leaves.advance()) {
      const store::Row* leaf = leaves.peek();
      if (leaf == nullptr || leaf->integer(0) != tree.size())
        throw Inconsistent({tree.size(), Harm::kMissing, "it is gone"});
      tree.add(leaf->bytes(1), keep);
    }
  }

  store::Transaction& transaction_;
  const PublicKeys& keys_;
  std::int64_t size_ = 0;
};

// Rows go in the same order in every signer, so two that overlap cannot deadlock.
constexpr const char* kStoreNodes = R"(
  INSERT INTO audit.tree SELECT * FROM unnest($1::bigint[], $2::integer[], $3::bytea[]) ON CONFLICT DO NOTHING)";

constexpr const char* kStoreNote = R"(
  WITH stored AS (INSERT INTO audit.checkpoints VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING size)
  INSERT INTO glovebox.outbox (seq, topic, item) SELECT size, $3, 0 FROM stored)";

}  // namespace

Inconsistent::Inconsistent(Damage found)
    : Failure(fmt::format("no checkpoint is signed, because of record {} ({}): {}", found.seq, name_of(found.harm),
                          found.detail)),
      damage(std::move(found)) {}

std::optional<Checkpoint> read_checkpoint_file(const std::filesystem::path& file, const PublicKeys& keys) {
  if (std::error_code error; !std::filesystem::exists(file, error) && !error) return std::nullopt;
  auto opened = open_checkpoint(or_throw(read_file(file)), keys);
  if (!opened)
    throw Failure(fmt::format("the checkpoint in {} cannot be used: {}. If it is of another log, move it away",
                              file.string(), opened.error().message));
  return std::move(*opened);
}

Checkpoint make_checkpoint(store::Database& database, const KeyRing& keys, const std::filesystem::path& file,
                           std::span<const Checkpoint> others) {
  const Fd lock = lock_beside(file);
  const PublicKeys trusted = keys.public_keys();
  std::vector<Checkpoint> earlier(others.begin(), others.end());
  const auto own = read_checkpoint_file(file, trusted);
  if (own) earlier.push_back(*own);

  Checkpoint checkpoint;
  std::vector<Value> nodes;
  database.transact(store::Mode::kSnapshot, [&](store::Transaction& transaction) {
    const Restores restores(transaction, trusted);
    std::erase_if(earlier, [&](const Checkpoint& each) { return restores.excuses(each); });
    const Growth growth(transaction, trusted, earlier);
    checkpoint = sign_checkpoint(keys, restores.origin(keys), growth.tree.size(), growth.tree.root());
    nodes = {growth.last_seqs, growth.levels, growth.hashes};
  });

  // The file is first, so that it is never behind anything that others can have seen.
  if (!own || own->note != checkpoint.note) replace_file(file, checkpoint.note, 0644);
  database.transact(store::Mode::kDurable, [&](store::Transaction& transaction) {
    transaction.query(kStoreNodes, nodes);
    transaction.query(kStoreNote, {checkpoint.size, checkpoint.note, name_of(Topic::kCheckpoints)});
  });
  return checkpoint;
}

}  // namespace glovebox::auditor
