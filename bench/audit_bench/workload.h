// The executions that fill the log, as the pipeline would hand them to the auditor.
#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "auditor/entries.h"
#include "auditor/record.h"

namespace glovebox::bench {

// Among the first executions are a few of each kind that an inquiry has to find, and no later one is like them. So
// an answer is as long in a large log as in a small one, and only an index keeps it as quick.
inline constexpr std::int64_t kPlantedWithin = 1000;
inline constexpr std::int64_t kPlantedOfEachKind = 10;
inline constexpr std::string_view kRareAgent = "agent-rare";
inline constexpr std::string_view kRareUser = "user-rare";
inline constexpr std::string_view kRareRequest = "request-rare";
inline constexpr std::string_view kRareCodeDigest = "0000000000000000:rare-code";
inline constexpr std::string_view kRareFingerprint = "0000000000000000:rare-secret";
inline constexpr std::string_view kBusyAgent = "agent-7";
inline constexpr std::string_view kBusyUser = "user-7";

struct Execution {
  Claim claim;
  auditor::Admission admission;
  auditor::Report report;
  bool finishes = true;
};

// Its records: `started` and `finished`, but for one that is denied or never finishes.
std::vector<auditor::Draft> drafts_of(const Execution& execution);

// Short programs from 50 agents and 100 users. One in 50 is denied, and one in 50 prints a secret.
class Workload {
 public:
  Workload();
  Execution next();

 private:
  std::string random_hex(std::size_t digits);
  const Scrubbed& any(const std::vector<Scrubbed>& texts) { return texts[random_() % texts.size()]; }
  void leak(auditor::Report& report, std::string fingerprint) const;
  void plant(Execution& execution) const;

  std::mt19937_64 random_;
  std::int64_t made_ = 0;
  std::vector<Scrubbed> programs_, outputs_, users_, tasks_, traces_;
  Scrubbed profile_, trace_label_, stdout_name_, denial_, rare_user_;
};

}  // namespace glovebox::bench
