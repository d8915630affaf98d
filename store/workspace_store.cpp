#include "store/workspace_store.h"

namespace glovebox::store {
namespace {

// It may have to outlast an outage of the database before it is committed.
constexpr std::chrono::hours kStagedFor{24};

// No agent's id has a space, so no agent can fetch such a file. The encryption binds a file to its owner.
std::string owner_of(const WorkspaceKey& key) {
  return fmt::format("workspace {} {} {}", key.agent_id, key.name, key.profile);
}

// The sweeper deletes it afterwards, when no lock is held.
bool expire(Transaction& transaction, const std::string& ref, std::chrono::seconds after = {}) {
  const char* sql = "UPDATE glovebox.files SET expires_at = now() + $2 * interval '1 s' WHERE ref = $1 RETURNING size";
  return !transaction.query(sql, {ref, after.count()}).empty();
}

}  // namespace

WorkspaceStore::WorkspaceStore(Database& database, const KeyRing& keys, Patience patience)
    : database_(database), patience_(std::move(patience)), files_(database, keys, kStagedFor, patience_) {}

WorkspaceState WorkspaceStore::find(const WorkspaceKey& key, std::chrono::seconds keep_for) const {
  constexpr std::string_view kLive =
      "FROM glovebox.workspaces w JOIN glovebox.files f USING (ref) WHERE w.agent_id = $1 AND expires_at > now()";
  WorkspaceState state;
  const auto look = [&](Transaction& transaction) {
    const Rows rows = transaction.query(fmt::format("SELECT ref, profile {} AND name = $2 FOR UPDATE OF f", kLive),
                                        {key.agent_id, key.name});
    if (rows.empty()) {
      state = {.count = transaction.query(fmt::format("SELECT count(*) {}", kLive), {key.agent_id})[0].integer(0)};
      return;
    }
    state = {std::string(rows[0].text(0)), std::string(rows[0].text(1))};
    if (state.profile == key.profile) expire(transaction, state.ref, keep_for);
  };
  patiently(patience_, [&] { database_.transact(Mode::kRelaxed, look); });
  return state;
}

Expected<Snapshot> WorkspaceStore::load(const WorkspaceKey& key, const std::string& ref) const {
  return files_.get(owner_of(key), ref).and_then(decode_snapshot);
}

std::string WorkspaceStore::stage(const WorkspaceKey& key, const Snapshot& snapshot) const {
  return snapshot.tree.empty() ? "" : files_.put(owner_of(key), encode_snapshot(snapshot));
}

bool WorkspaceStore::commit(Transaction& transaction, const WorkspaceKey& key, const std::string& from,
                            const std::string& to, std::chrono::seconds expiry) {
  if (!from.empty() && transaction.query("SELECT FROM glovebox.workspaces WHERE ref = $1", {from}).empty()) {
    expire(transaction, to);
    return false;
  }
  if (!to.empty() && !expire(transaction, to, expiry)) return false;
  if (from != to) expire(transaction, from);
  if (to.empty()) return true;
  transaction.query(R"(
      INSERT INTO glovebox.workspaces AS w SELECT $1, $2, $3, $4, next_seq, now() FROM audit.head
      ON CONFLICT (agent_id, name) DO UPDATE SET profile = $3, ref = $4, saved_at = now(),
        first_seq = CASE WHEN w.ref = $5 THEN w.first_seq ELSE excluded.first_seq END)",
                    {key.agent_id, key.name, key.profile, to, from});
  return true;
}

void WorkspaceStore::erase(Transaction& transaction, std::string_view agent_id, std::string_view name) {
  transaction.query("DELETE FROM glovebox.files WHERE starts_with(agent_id, $1)",
                    {owner_of({std::string(agent_id), std::string(name), ""})});
}

}  // namespace glovebox::store
