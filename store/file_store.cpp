#include "store/file_store.h"

#include "core/crypto.h"

namespace glovebox::store {
namespace {

constexpr std::size_t kChunkBytes = 1 << 20;

// Binds a chunk to its place, so that none can be moved, dropped or handed to another agent unnoticed.
std::string context_of(std::string_view agent_id, std::string_view ref, std::size_t start, std::size_t size) {
  return fmt::format("file {} {} {} {}", agent_id, ref, start, size);
}

// Even an empty file has a chunk, which vouches for its size.
template <typename Visit>
bool for_each_chunk(std::size_t size, const Visit& visit) {
  for (std::size_t start = 0; start == 0 || start < size; start += kChunkBytes) {
    if (!visit(start)) return false;
  }
  return true;
}

}  // namespace

std::string FileStore::put(const std::string& agent_id, std::string_view content) const {
  std::string ref = keys_.tag(Purpose::kDigest, fmt::format("file\n{}\n{}", agent_id, sha256({content})));
  const auto write = [&](Transaction& transaction) {
    transaction.query(R"(
        INSERT INTO glovebox.files AS f VALUES ($1, $2, $3, now() + $4 * interval '1 s')
        ON CONFLICT (ref) DO UPDATE SET expires_at = greatest(f.expires_at, excluded.expires_at))",
                      {ref, agent_id, std::ssize(content), lifetime_.count()});
    if (!transaction.query("SELECT FROM glovebox.file_chunks WHERE ref = $1 LIMIT 1", {ref}).empty()) return;
    for_each_chunk(content.size(), [&](std::size_t start) {
      const std::string sealed =
          keys_.seal(content.substr(start, kChunkBytes), context_of(agent_id, ref, start, content.size()));
      transaction.query("INSERT INTO glovebox.file_chunks VALUES ($1, $2, $3)",
                        {ref, static_cast<std::int64_t>(start), Value::bytes(sealed)});
      return true;
    });
  };
  patiently(patience_, [&] { database_.transact(Mode::kDurable, write); });
  return ref;
}

std::optional<std::int64_t> FileStore::size(Transaction& transaction, const std::string& agent_id,
                                            const std::string& ref) {
  const Rows rows =
      transaction.query("SELECT size FROM glovebox.files WHERE ref = $1 AND agent_id = $2 AND expires_at > now()",
                        {storable(ref), storable(agent_id)});
  return rows.empty() ? std::nullopt : std::optional(rows[0].integer(0));
}

std::optional<std::int64_t> FileStore::size(const std::string& agent_id, const std::string& ref) const {
  std::optional<std::int64_t> found;
  const auto look = [&](Transaction& transaction) { found = size(transaction, agent_id, ref); };
  patiently(patience_, [&] { database_.transact(Mode::kSnapshot, look); });
  return found;
}

Expected<std::string> FileStore::read(Transaction& transaction, const std::string& agent_id,
                                      const std::string& ref) const {
  const auto stated = size(transaction, agent_id, ref);
  if (!stated) return fail("this agent has no file with that ref; it may have expired");
  const auto total = static_cast<std::size_t>(*stated);
  std::string content;
  const bool whole = for_each_chunk(total, [&](std::size_t start) {
    const Rows rows = transaction.query("SELECT sealed FROM glovebox.file_chunks WHERE ref = $1 AND start = $2",
                                        {ref, static_cast<std::int64_t>(start)});
    const auto chunk =
        rows.empty() ? std::nullopt : keys_.open(rows[0].bytes(0), context_of(agent_id, ref, start, total));
    if (!chunk) return false;
    content.reserve(total);
    content += *chunk;
    return true;
  });
  if (!whole) return fail("the stored file is damaged, or was encrypted with another key ring");
  return content;
}

Expected<std::string> FileStore::get(const std::string& agent_id, const std::string& ref) const {
  Expected<std::string> content;
  const auto fetch = [&](Transaction& transaction) { content = read(transaction, agent_id, ref); };
  patiently(patience_, [&] { database_.transact(Mode::kSnapshot, fetch); });
  return content;
}

void FileStore::sweep() const {
  constexpr const char* kDeleteSome = R"(
      DELETE FROM glovebox.files WHERE ref = ANY (ARRAY(
        SELECT ref FROM glovebox.files WHERE expires_at <= now() LIMIT 16 FOR UPDATE SKIP LOCKED))
      RETURNING size)";
  while (!database_.query(Mode::kRelaxed, kDeleteSome).empty()) continue;
}

}  // namespace glovebox::store
