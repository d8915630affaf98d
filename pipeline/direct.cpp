#include "pipeline/direct.h"

#include <atomic>
#include <condition_variable>
#include <future>

#include "auditor/messages.h"
#include "pipeline/leases.h"
#include "pipeline/sweeper.h"

namespace glovebox::pipeline {
namespace {

constexpr std::chrono::milliseconds kLookAgain{20};

struct Memory {
  const std::int64_t total_mb;
  std::int64_t used_mb = 0;
  std::mutex mutex;
  std::condition_variable freed;
};

// Waits until a job fits beside the others. One that never could is about to be denied, and needs nothing.
class Share {
 public:
  Share(Memory& memory, std::int64_t wanted_mb)
      : memory_(memory), size_mb_(wanted_mb > memory.total_mb ? 0 : wanted_mb) {
    std::unique_lock lock(memory_.mutex);
    memory_.freed.wait(lock, [&] { return memory_.used_mb + size_mb_ <= memory_.total_mb; });
    memory_.used_mb += size_mb_;
  }
  Share(const Share&) = delete;
  Share& operator=(const Share&) = delete;
  ~Share() {
    const std::lock_guard lock(memory_.mutex);
    memory_.used_mb -= size_mb_;
    memory_.freed.notify_all();
  }

 private:
  Memory& memory_;
  std::int64_t size_mb_;
};

class Runner {
 public:
  Runner(Stages stages, const Intake& intake, const Pipeline& pipeline, const DirectRun& run)
      : stages_(stages), intake_(intake), pipeline_(pipeline), run_(run), leases_(stages.inbox, stages.log) {}

  void work() {
    try {
      while (const auto next = admit_next()) deliver(next->first, answer(next->second));
    } catch (...) {
      ended_ = true;
      throw;
    }
  }

 private:
  // One at a time, so that of two messages with one id it is the first that runs.
  std::optional<std::pair<std::size_t, Receipt>> admit_next() {
    const std::lock_guard lock(input_mutex_);
    const auto message = ended_ ? std::nullopt : run_.next_message();
    if (!message) {
      ended_ = true;
      return std::nullopt;
    }
    return std::pair(admitted_++, intake_.admit({&*message, 1}).front());
  }

  Answer answer(const Receipt& receipt) {
    if (!receipt.key) return {false, receipt.rejection};
    while (true) {
      const auto record = store::patiently(run_.patience, [&] { return try_for_record(receipt); });
      if (record) return {true, auditor::render_result(*record).value};
      if (const auto held =
              store::patiently(run_.patience, [&] { return stages_.inbox.held_ahead_of(*receipt.key); })) {
        return {false, stages_.scrubber.scrub(fmt::format(
                           "it waits in its workspace behind the held job {}; repeat it once that is decided", *held))};
      }
      std::this_thread::sleep_for(kLookAgain);
    }
  }

  std::optional<auditor::Record> process(const ingest::Claimed& claimed) {
    const Leases::Hold hold(leases_, claimed.claim);
    const Share share(memory_, claimed.memory_mb);
    return pipeline_.process(claimed, {hold.unwanted()});
  }

  // Gives nothing while another process or thread is running the same request, or an earlier one in its workspace.
  std::optional<auditor::Record> try_for_record(const Receipt& receipt) {
    if (!receipt.answer) {
      if (const auto claimed = stages_.inbox.claim(*receipt.key)) return process(*claimed);
      // There may be no worker to clear the way.
      if (const auto abandoned = stages_.inbox.claim_ahead_of(*receipt.key)) process(*abandoned);
    }
    std::optional<auditor::Record> record;
    stages_.database.transact(store::Mode::kSnapshot, [&](store::Transaction& transaction) {
      std::optional<std::int64_t> seq = receipt.answer;
      if (!seq) {
        for (const auto& [key, outcome] : auditor::find_outcomes(transaction, {&*receipt.key, 1})) seq = outcome.seq;
      }
      if (!seq) {
        for (const auto& [key, held] : held_answers(transaction, ingest::Inbox::find(transaction, {&*receipt.key, 1})))
          seq = held;
      }
      if (!seq) return;
      auto records = auditor::load_records(transaction, {&*seq, 1});
      if (records.empty()) throw Failure(fmt::format("record {} is gone; run `glovebox audit verify`", *seq));
      record = std::move(records.begin()->second);
    });
    return record;
  }

  void deliver(std::size_t index, Answer answer) {
    const std::lock_guard lock(output_mutex_);
    early_[index] = std::move(answer);
    while (const auto next = early_.extract(delivered_)) {
      ++delivered_;
      run_.on_answer(next.mapped());
    }
  }

  Stages stages_;
  const Intake& intake_;
  const Pipeline& pipeline_;
  const DirectRun& run_;
  Leases leases_;
  Memory memory_{pipeline_.capacity().memory_mb};
  std::atomic<bool> ended_ = false;
  std::mutex input_mutex_;
  std::size_t admitted_ = 0;
  std::mutex output_mutex_;
  std::size_t delivered_ = 0;
  std::map<std::size_t, Answer> early_;
};

}  // namespace

void run_directly(Stages stages, const Intake& intake, const Pipeline& pipeline, const DirectRun& run) {
  const std::jthread sweeper = start_sweeper(stages.files, stages.log);
  Runner runner(stages, intake, pipeline, run);
  std::vector<std::future<void>> threads;
  threads.reserve(run.jobs);
  for (std::size_t i = 0; i < run.jobs; ++i) threads.push_back(std::async(std::launch::async, [&] { runner.work(); }));
  for (auto& thread : threads) thread.get();
}

}  // namespace glovebox::pipeline
