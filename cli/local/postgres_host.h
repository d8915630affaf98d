// What PostgreSQL needs of the host: its programs, an account that is not root, and a path to its data.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "cli/local/command.h"

namespace glovebox::cli::local {

// The folder of the server's programs: of the cluster's version if `data` holds one, and otherwise the newest.
std::filesystem::path find_postgres_programs(const std::filesystem::path& data);

// Who runs the server in `data`, which need not exist yet. Nothing means this process's own user.
std::optional<Account> postgres_account(const std::filesystem::path& data);

// Whether the account can use `data` by its real path. Lets it through the home if that is all that stops it.
bool open_way_to(const std::filesystem::path& data, const std::optional<Account>& account, const Log& log);

// Whether the process is a PostgreSQL server at work in `data`.
bool serves(const Process& process, const std::filesystem::path& data, const Log& log);

}  // namespace glovebox::cli::local
