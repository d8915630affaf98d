// From settings to the things that they name. Each function throws Failure, with the remedy, if it cannot.
#pragma once

#include <string>
#include <vector>

#include "cli/local/stack.h"
#include "cli/settings.h"
#include "core/keyring.h"
#include "executor/backends.h"
#include "store/database.h"

namespace glovebox::cli {

const std::string& database_url(const Settings& settings);
// For erasures, holds and exports: the compliance role, or else the most privileged one that is set.
const std::string& compliance_url(const Settings& settings);
// A database whose schema is current.
std::unique_ptr<store::Database> open_history(const std::string& url);
// Those of the setting, or else the key ring's, or nothing if there is neither.
std::optional<PublicKeys> public_keys(const Settings& settings);
ingest::KafkaSettings kafka_settings(const Settings& settings);
executor::Options executor_options(const Settings& settings);
executor::Backends open_backends(const Settings& settings, executor::Options options);
KeyRing load_key_ring(const Settings& settings);

// A shorter one would match ordinary words all over a job's output.
inline constexpr std::size_t kShortestSecret = 8;

// The passwords in the settings, for the scrubber to know. A short one is left out, not refused: Glovebox did not
// choose it, and gives it to no job.
std::vector<std::string> own_passwords(const Settings& settings);

void require_current_schema(store::Database& database);

// Applies the migrations and the worker's grants, and returns the names of those that were new.
std::vector<std::string> migrate_database(const Settings& settings);

// Returns false if the file is already there.
bool create_key_ring(const Settings& settings);

// Reports its progress on stderr.
local::Stack open_stack(const Settings& settings);

// Starts the home's own PostgreSQL, brings it and the key ring up to date, and points `settings` at it.
void start_private_database(local::Stack& stack, Settings& settings);

}  // namespace glovebox::cli
