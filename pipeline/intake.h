// Decides what becomes of each raw message, and makes that durable.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "pipeline/candidate.h"

namespace glovebox::pipeline {

struct Receipt {
  std::optional<RequestKey> key;       // nothing if no result is owed
  std::optional<std::int64_t> answer;  // the record that holds the answer; nothing while the request awaits a worker
  Scrubbed rejection;                  // why the message cannot be used, if it cannot
  std::optional<auditor::Cause> cause;
  bool cancels = false;
};

// The `held` records of those that are parked.
std::map<RequestKey, std::int64_t> held_answers(store::Transaction& transaction,
                                                const std::map<RequestKey, ingest::Stored>& stored);

// Thread-safe.
class Intake {
 public:
  Intake(Stages stages, std::set<std::string> languages, bool signatures_required)
      : stages_(stages), languages_(std::move(languages)), signatures_required_(signatures_required) {}

  // In one transaction: a new request goes into the inbox, a repeat is owed the one result, a cancellation marks
  // its job, and anything else is recorded as rejected. Gives a receipt for each message, in order.
  [[nodiscard]] std::vector<Receipt> admit(std::span<const Incoming> messages) const;

 private:
  Receipt refuse(auditor::Appender& appender, const auditor::Rejection& rejection) const;
  Receipt withdraw(auditor::Appender& appender, const Candidate& candidate) const;
  std::vector<Receipt> decide(auditor::Appender& appender, std::span<const Candidate> candidates) const;

  Stages stages_;
  std::set<std::string> languages_;
  bool signatures_required_;
};

}  // namespace glovebox::pipeline
