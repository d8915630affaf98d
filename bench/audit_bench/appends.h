// Appends through the journal, beside plain inserts of as many bytes.
//
// Each side has one connection and commits about 256 records at a time, durably. The journal's time includes making
// the drafts, which one thread does while another commits, as in a worker. The baseline's parameters are made outside
// its time. The sides take turns, so that a drift of the host falls on both.
#pragma once

#include <cstdint>
#include <span>

#include "auditor/journal.h"
#include "meter.h"
#include "plain.h"
#include "workload.h"

namespace glovebox::bench {

struct Appended {
  std::int64_t records = 0;
  std::int64_t bytes = 0;  // of hashes, bodies and payloads
  Cost journal;
  Cost plain;
};

class Appends {
 public:
  // `server_pid` serves the journal's connection.
  Appends(auditor::Journal& journal, int server_pid, Plain& plain)
      : journal_(journal), server_pid_(server_pid), plain_(plain) {}

  // Adds executions to both sides until there have been so many.
  Appended grow_to(std::int64_t executions);

 private:
  void append(std::span<const Execution> turn);
  std::vector<PlainBatch> plain_batches(std::span<const Execution> turn);

  auditor::Journal& journal_;
  int server_pid_;
  Plain& plain_;
  Workload workload_;
  std::int64_t executions_ = 0;
  std::int64_t plain_rows_ = 0;
};

}  // namespace glovebox::bench
