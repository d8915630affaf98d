// Workspaces between jobs. Each state is a stored file, written whole before the workspace is pointed at it.
#pragma once

#include "store/file_store.h"
#include "store/snapshot.h"

namespace glovebox::store {

struct WorkspaceKey {
  std::string agent_id;
  std::string name;
  std::string profile;
};

struct WorkspaceState {
  std::string ref;         // empty if there is no such workspace
  std::string profile;     // the one that it belongs to
  std::int64_t count = 0;  // if there is none, how many the agent has
};

// Thread-safe. The inbox sees to it that one job at a time uses a workspace.
class WorkspaceStore {
 public:
  WorkspaceStore(Database& database, const KeyRing& keys, Patience patience);

  // If the workspace is that profile's, it will not expire for `keep_for`.
  [[nodiscard]] WorkspaceState find(const WorkspaceKey& key, std::chrono::seconds keep_for) const;
  [[nodiscard]] Expected<Snapshot> load(const WorkspaceKey& key, const std::string& ref) const;

  // Gives the ref of a state that is not yet the workspace's. An empty one needs none.
  [[nodiscard]] std::string stage(const WorkspaceKey& key, const Snapshot& snapshot) const;

  // For the transaction that records the job's outcome. False, with the new state dropped, if either has gone.
  static bool commit(Transaction& transaction, const WorkspaceKey& key, const std::string& from, const std::string& to,
                     std::chrono::seconds expiry);

  // With every earlier state that is still stored.
  static void erase(Transaction& transaction, std::string_view agent_id, std::string_view name);

 private:
  Database& database_;
  Patience patience_;
  FileStore files_;
};

}  // namespace glovebox::store
