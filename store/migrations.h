// The schema's numbered, forward-only steps, which are built into the program.
#pragma once

#include <string>
#include <vector>

#include "store/roles.h"

namespace glovebox::store {

// Applies what is missing, all or nothing, and returns the names applied. Processes that start together take turns.
// Throws Failure if an applied step differs from this program's, or is unknown to it.
// Then each role is granted what it needs and no more.
std::vector<std::string> migrate(Database& database, const Logins& logins = {});

// The names still to be applied. Throws as `migrate` does, and changes nothing.
std::vector<std::string> pending_migrations(Database& database);

}  // namespace glovebox::store
