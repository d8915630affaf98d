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

// Those of `audit.executions`, in the order in which a spreadsheet gets them.
inline constexpr auto kExecutionColumns =
    names("seq", "recorded_at", "agent_id", "request_id", "user_id", "status", "reason", "exit_code", "signal",
          "limit_hit", "language", "profile", "task", "labels", "code_digest", "code_preview", "wall_ms", "cpu_ms",
          "memory_kb", "redactions", "alerts", "started_at", "finished_at", "erased_at", "attempt", "worker", "backend",
          "controls", "limits", "topic", "partition", "offset", "finished_seq", "auth", "key_id", "secrets", "trace_id",
          "workspace", "image");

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
