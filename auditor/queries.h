// Reading history. Every document is one line of JSON.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "auditor/filter.h"
#include "core/scrubbed.h"
#include "store/database.h"

namespace glovebox::auditor {

struct Page {
  std::optional<std::int64_t> before_seq;  // the last row of the page before
  std::int64_t limit = 1000;
};

// Rows of `audit.executions` or `audit.rejections`, the newest first.
std::vector<Scrubbed> list_executions(store::Database& database, const Filter& filter, const Page& page);
std::vector<Scrubbed> list_rejections(store::Database& database, const Filter& filter, const Page& page);

// One execution in full: its row, its request, its result and the records that tell of it.
std::optional<Scrubbed> show_execution(store::Database& database, const std::string& agent_id,
                                       const std::string& request_id);

// One record with its payloads.
std::optional<Scrubbed> show_record(store::Database& database, std::int64_t seq);

}  // namespace glovebox::auditor
