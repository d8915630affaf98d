// The records that a worker makes of itself, and of its checks on the log.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

#include "auditor/entries.h"
#include "auditor/journal.h"
#include "auditor/verify.h"

namespace glovebox::auditor {

// The texts of the rules and the policy, by the name of their payload.
using Configuration = std::map<std::string, Scrubbed>;

// Gives the seq of the record that holds them. That is the last such record if it is the same, or else a new one.
std::int64_t record_configuration(Journal& journal, const KeyRing& keys, const Configuration& configuration);

// The same for a running worker, where a return to an earlier one is a change too.
std::int64_t record_reconfiguration(Journal& journal, const KeyRing& keys, const Configuration& configuration);

struct WorkerStart {
  std::string worker;
  std::string command;  // `serve` or `run`
  Scrubbed host;
  Confinement confinement;
  std::int64_t configuration = 0;
};

void record_start(Journal& journal, const KeyRing& keys, const WorkerStart& start);
void record_stop(Journal& journal, const KeyRing& keys, const std::string& worker);

// Whether no worker has made a record of this kind for about that long.
bool is_due(store::Database& database, const KeyRing& keys, Kind kind, std::chrono::seconds interval);

// The time of the last record that a stored checkpoint covers.
std::optional<std::int64_t> signed_until_us(store::Database& database);

// A checkpoint has no time, so this puts a signed one beneath it.
void record_heartbeat(Journal& journal, const KeyRing& keys, const std::string& worker);

// With damage, it carries a critical alert.
Draft draft_verification(const KeyRing& keys, const std::string& worker, const Verification& verification);

}  // namespace glovebox::auditor
