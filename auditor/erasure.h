// Removing text from history, in a way that verification can tell from tampering. docs/audit-erasure.md is the manual.
#pragma once

#include <chrono>
#include <cstdint>
#include <set>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

#include "auditor/acts.h"
#include "auditor/filter.h"

namespace glovebox::auditor {

// A record, with the others of its execution if it is part of one.
struct OneRecord {
  std::int64_t seq = 0;
};

// Records of every kind but `configuration`, which later executions still depend on.
struct OlderThan {
  std::int64_t time_us = 0;
  std::chrono::seconds file_lifetime{};  // tells which stored files were put again since
};

using Selector = std::variant<Filter, OneRecord, OlderThan>;

struct ErasureTally {
  std::int64_t executions = 0;
  std::int64_t rejections = 0;
  std::int64_t others = 0;
  std::int64_t records = 0;  // of all three
};

struct ErasureReceipt {
  ErasureTally erased;
  ErasureTally held;
  std::int64_t in_progress = 0;                              // executions that are still in the inbox
  std::set<std::string> files;                               // refs
  std::set<std::pair<std::string, std::string>> workspaces;  // by agent and name
  std::set<std::int64_t> holds;                              // those that kept something
  std::vector<std::int64_t> erasure_seqs;
};

// What `erase` would do now. It writes nothing.
ErasureReceipt preview_erasure(store::Database& database, const KeyRing& keys, const Selector& selector);

// Works in batches, each one transaction with its signed record, so it can be stopped, run again, and run by several
// processes at once. An execution is erased whole or not at all. Throws Failure at an empty filter. Finding nothing is
// recorded too, except by age, which workers try all the time.
ErasureReceipt erase(store::Database& database, const KeyRing& keys, const Selector& selector, const Asker& asker,
                     const std::stop_token& stop = {});

}  // namespace glovebox::auditor
