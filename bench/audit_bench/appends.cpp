#include "appends.h"

#include <algorithm>
#include <future>
#include <mutex>

#include "core/clock.h"

namespace glovebox::bench {
namespace {

constexpr std::size_t kBatchExecutions = 128;  // nearly all of two records
constexpr std::int64_t kTurnExecutions = 40 * kBatchExecutions;

std::span<const Execution> batch_at(std::span<const Execution> turn, std::size_t first) {
  return turn.subspan(first, std::min(kBatchExecutions, turn.size() - first));
}

}  // namespace

Appended Appends::grow_to(std::int64_t executions) {
  Appended total;
  const std::int64_t rows_before = plain_rows_;
  while (executions_ < executions) {
    std::vector<Execution> turn(std::min(kTurnExecutions, executions - executions_));
    std::ranges::generate(turn, [&] { return workload_.next(); });
    executions_ += std::ssize(turn);
    total.journal += cost_of(server_pid_, [&] { append(turn); });

    const std::vector<PlainBatch> batches = plain_batches(turn);
    total.plain += cost_of(plain_.server_pid(), [&] {
      for (const PlainBatch& batch : batches) plain_.insert(batch);
    });
    for (const PlainBatch& batch : batches) total.bytes += batch.data_bytes;

    // A request without an outcome is still in the inbox.
    for (const Execution& execution : turn) {
      if (execution.finishes) continue;
      plain_.run(
          fmt::format("INSERT INTO glovebox.inbox (agent_id, request_id, request_digest, sealed, awaited, attempt)"
                      " VALUES ('{}', '{}', '', '', 1, 1)",
                      execution.claim.key.agent_id, execution.claim.key.id));
    }
  }
  total.records = plain_rows_ - rows_before;
  return total;
}

void Appends::append(std::span<const Execution> turn) {
  std::mutex committing;
  const auto write_every_other = [&](std::size_t first) {
    for (; first < turn.size(); first += 2 * kBatchExecutions) {
      std::vector<auditor::PreparedDraft> drafts;
      for (const Execution& execution : batch_at(turn, first)) {
        for (auditor::Draft& draft : drafts_of(execution)) drafts.emplace_back(std::move(draft));
      }
      std::vector<auditor::Record> records;
      const std::lock_guard lock(committing);
      journal_.write([&](auditor::Appender& appender) {
        for (const auditor::PreparedDraft& draft : drafts) records.push_back(appender.append(draft));
      });
    }
  };
  auto other = std::async(std::launch::async, write_every_other, kBatchExecutions);
  write_every_other(0);
  other.get();
}

std::vector<PlainBatch> Appends::plain_batches(std::span<const Execution> turn) {
  const std::string previous(auditor::kHashBytes, '\0');
  std::vector<PlainBatch> batches;
  for (std::size_t first = 0; first < turn.size(); first += kBatchExecutions) {
    std::vector<auditor::Record> records;
    std::vector<RequestKey> keys;
    for (const Execution& execution : batch_at(turn, first)) {
      for (auditor::Draft& draft : drafts_of(execution)) {
        records.push_back(auditor::place(std::move(draft), plain_rows_++, previous, now_us()));
        keys.push_back(execution.claim.key);
      }
    }
    batches.emplace_back(records, keys);
  }
  return batches;
}

}  // namespace glovebox::bench
