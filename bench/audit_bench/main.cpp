// Grows one audit log to two sizes, and at each times appends, verification and look-ups. Exits with 1 if a target
// is missed.
#include <algorithm>
#include <cstdio>

#include "appends.h"
#include "auditor/proof/signer.h"
#include "auditor/ring.h"
#include "auditor/verify.h"
#include "cli/local/stack.h"
#include "questions.h"
#include "store/migrations.h"

namespace glovebox::bench {
namespace {

constexpr std::int64_t kFewestExecutions = 10'000;  // which fill the page of every look-up
constexpr int kReadRounds = 3;
constexpr double kLeastAppendRatio = 0.5;
constexpr double kMostVerifyRatio = 3;
constexpr double kMostMemoryGrowthMb = 4;
constexpr double kMostLookUpRatio = 2;

KeyRing make_key_ring(const std::filesystem::path& path) {
  if (!KeyRing::create(path)) throw Failure(fmt::format("{} is not empty", path.parent_path().string()));
  return or_throw(KeyRing::load(path));
}

class Bench {
 public:
  Bench(std::filesystem::path home, const cli::local::Endpoints& endpoints)
      : home_(std::move(home)),
        keys_(make_key_ring(home_ / "keyring")),
        database_(endpoints.database_url),
        journal_(database_, {}),
        plain_(endpoints.admin_database_url) {
    store::Database admin(endpoints.admin_database_url);
    const store::Rows self = database_.query(store::Mode::kSnapshot, "SELECT current_user, pg_backend_pid()");
    store::migrate(admin, {.worker = std::string(self[0].text(0))});
    server_pid_ = static_cast<int>(self[0].integer(1));
    auditor::adopt_ring(journal_, keys_);
    records_ = database_.query(store::Mode::kSnapshot, "SELECT next_seq FROM audit.head")[0].integer(0);
  }

  bool run(std::int64_t small, std::int64_t large) {
    Appends appends(journal_, server_pid_, plain_);
    time_appends(appends, small);
    const double small_mb = time_verify();
    const std::vector<Answered> before = time_questions(database_);
    time_appends(appends, large);
    const double growth_mb = time_verify() - small_mb;
    const std::vector<Answered> after = time_questions(database_);

    fmt::print("\nFrom {} to {} executions\n", small, large);
    judge(growth_mb <= kMostMemoryGrowthMb, fmt::format("verify's memory changes by {:+.1f} MB", growth_mb),
          fmt::format("at most {:+}", kMostMemoryGrowthMb));
    for (std::size_t i = 0; i < after.size(); ++i) {
      const double ratio = after[i].median_ms / before[i].median_ms;
      judge(ratio <= kMostLookUpRatio,
            fmt::format("{:<26}{:6.2f} ms to {:6.2f} ms, {:.2f} times", after[i].question, before[i].median_ms,
                        after[i].median_ms, ratio),
            fmt::format("at most {}", kMostLookUpRatio));
    }
    return all_met_;
  }

 private:
  void judge(bool met, std::string_view figure, std::string_view target) {
    fmt::print("  {} (target: {}){}\n", figure, target, met ? "" : "  MISSED");
    std::fflush(stdout);
    all_met_ = all_met_ && met;
  }

  static void show(std::string_view name, const Cost& cost, std::int64_t records) {
    const auto count = static_cast<double>(records);
    fmt::print("  {:<14}{:7.2f} s {:8.0f} records/s   CPU a record: {:4.1f} us here, {:4.1f} us in the server\n", name,
               cost.wall, count / cost.wall, cost.client * 1e6 / count, cost.server * 1e6 / count);
  }

  void time_appends(Appends& appends, std::int64_t executions) {
    const Appended added = appends.grow_to(executions);
    records_ += added.records;
    fmt::print("\nUp to {} executions: {} more records of {} bytes\n", executions, added.records,
               added.bytes / added.records);
    show("plain INSERT", added.plain, added.records);
    show("append", added.journal, added.records);
    const double ratio = added.plain.wall / added.journal.wall;
    judge(ratio >= kLeastAppendRatio, fmt::format("appends run at {:.2f} of the plain rate", ratio),
          fmt::format("at least {}", kLeastAppendRatio));
    // What autovacuum and the checkpointer would otherwise do in the middle of the reads.
    plain_.run("VACUUM ANALYZE");
    plain_.run("CHECKPOINT");
  }

  // The quickest of a few rounds counts, on both sides. Gives the memory that verification takes.
  double time_verify() {
    const auditor::VerifyOptions options{
        .keys = keys_.public_keys(), .checkpoints = {auditor::make_checkpoint(database_, keys_, home_ / "checkpoint")}};
    std::vector<Cost> ours;
    std::vector<Cost> theirs;
    double memory_mb = 0;
    const auto verify = [&] {
      const auditor::Verification found = auditor::verify(database_, options);
      if (found.damage) throw Failure(fmt::format("record {}: {}", found.damage->seq, found.damage->detail));
      if (found.anchored != records_) throw Failure("verification did not cover every record");
    };
    for (int round = 0; round < kReadRounds; ++round) {
      theirs.push_back(cost_of(plain_.server_pid(), [&] { plain_.copy_audit_tables(); }));
      memory_mb = std::max(memory_mb, added_mb([&] { ours.push_back(cost_of(server_pid_, verify)); }));
    }
    const Cost our_best = std::ranges::min(ours, {}, &Cost::wall);
    const Cost their_best = std::ranges::min(theirs, {}, &Cost::wall);
    show("plain COPY", their_best, records_);
    show("verify", our_best, records_);
    const double ratio = our_best.wall / their_best.wall;
    judge(ratio <= kMostVerifyRatio, fmt::format("verify takes {:.2f} times as long, in {:.1f} MB", ratio, memory_mb),
          fmt::format("at most {} times", kMostVerifyRatio));
    return memory_mb;
  }

  std::filesystem::path home_;
  KeyRing keys_;
  store::Database database_;
  auditor::Journal journal_;
  Plain plain_;
  int server_pid_ = 0;
  std::int64_t records_ = 0;
  bool all_met_ = true;
};

int run(std::span<char* const> arguments) {
  const auto size = [&](std::size_t index) { return std::strtoll(arguments[index], nullptr, 10); };
  if (arguments.size() != 3 || size(1) < kFewestExecutions || size(2) <= size(1)) {
    throw Failure(
        fmt::format("usage: audit_bench EMPTY_FOLDER SMALL LARGE, with {} <= SMALL < LARGE", kFewestExecutions));
  }
  cli::local::Stack stack(arguments[0], arguments[0], [](std::string_view /*progress*/) {});
  stack.start_database();
  const bool met = Bench(arguments[0], stack.endpoints()).run(size(1), size(2));
  stack.stop();
  return met ? 0 : 1;
}

}  // namespace
}  // namespace glovebox::bench

int main(int argc, char** argv) {
  try {
    return glovebox::bench::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
