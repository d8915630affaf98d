// The database's roles: an owner, and the writer, reader and compliance roles that docs/audit.md describes.
#pragma once

#include <string>

#include "store/database.h"

namespace glovebox::store {

// Login roles that are granted rights directly. An empty name, or the migrating role's own, is passed over.
struct Logins {
  std::string worker;
  std::string compliance;
  bool worker_erases = false;  // for retention
};

// Creates the group roles if the caller may. A superuser then acts as `glovebox_owner` for the rest of the
// transaction, so that nothing of ours runs with a superuser's rights. Any other caller is itself the owner.
void become_owner(Transaction& transaction);

void grant_rights(Transaction& transaction, const Logins& logins);

}  // namespace glovebox::store
