// Every program here ends by itself, and stays small, even if the limit under test does nothing.
#include <csignal>

#include "tests/executor/harness.h"

namespace glovebox::executor {
namespace {

using testing::HasSubstr;

void expect_verdict(const Ran& ran, Status status, Limit limit) {
  EXPECT_EQ(name_of(ran.status), name_of(status)) << ran.reason << "\n" << ran.err;
  EXPECT_EQ(ran.limit_hit, limit);
  EXPECT_THAT(ran.reason, HasSubstr(std::string(name_of(limit))));
}

TEST(Limits, ATimeoutKeepsWhatWasPrintedAndWritten) {
  const Ran ran =
      python("import time; open('part', 'w').write('x'); print('before'); time.sleep(30)", {.wall_ms = 3000});
  expect_verdict(ran, Status::kTimeout, Limit::kWall);
  EXPECT_EQ(ran.out, "before\n");
  EXPECT_EQ(ran.signal, SIGKILL);
  EXPECT_EQ(ran.files.size(), 1);
  EXPECT_GE(ran.usage.wall_ms, 3000);
}

TEST(Limits, AJobThatStopsItselfOrClosesItsOutputStillTimesOut) {
  expect_verdict(bash("exec >&- 2>&-; (sleep 30; kill -CONT $$) & kill -STOP $$", {.wall_ms = 200}), Status::kTimeout,
                 Limit::kWall);
}

TEST(Limits, TheSmallestLimitsGiveTheirOwnVerdicts) {
  expect_verdict(bash("sleep 30", {.wall_ms = 1}), Status::kTimeout, Limit::kWall);
  // Uncached, the interpreter's own pages would be charged to the job, which would thrash instead of being killed.
  output_of(python(""));
  expect_verdict(python("x = b'x' * (8 << 20)", {.memory_mb = 1}), Status::kOutOfMemory, Limit::kMemory);
  EXPECT_EQ(output_of(bash("echo alone", {.processes = 1})), "alone\n");
}

TEST(Limits, TheLargestLimitsAreAcceptedAndZeroIsNot) {
  Limits limits;
  for (std::size_t i = 0; i < kNames<Limit>.size(); ++i) limits.*field_of(static_cast<Limit>(i)) = kLargestLimit;
  EXPECT_EQ(output_of(bash("echo fine", limits)), "fine\n");
  EXPECT_EQ(bash("echo unlimited", {.disk_mb = 0}).status, Status::kError);
}

TEST(Limits, CpuTimeIsSummedOverChildrenThatNobodyWaitsFor) {
  const Ran ran = bash("for i in 1 2 3; do (while ((SECONDS < 20)); do :; done &); done; sleep 20",
                       {.wall_ms = 30'000, .cpu_ms = 300});
  expect_verdict(ran, Status::kTimeout, Limit::kCpu);
  EXPECT_GE(ran.usage.cpu_ms, 300);
}

TEST(Limits, TheCpuShareHoldsABusyJobBack) {
  const Ran ran = bash("while ((SECONDS < 20)); do :; done", {.wall_ms = 1500, .cpu_percent = 5});
  expect_verdict(ran, Status::kTimeout, Limit::kWall);
  EXPECT_LT(ran.usage.cpu_ms, ran.usage.wall_ms / 5);
}

TEST(Limits, MemoryIsSummedOverTheTreeAndOneKillEndsTheJob) {
  const Ran ran =
      bash("for i in 1 2 3 4; do python3 -c 'import time; x = b\"x\" * (30 << 20); time.sleep(8)' & done; wait",
           {.memory_mb = 64});
  expect_verdict(ran, Status::kOutOfMemory, Limit::kMemory);
}

TEST(Limits, AddressSpaceIsFreeAndResidentMemoryIsReported) {
  const Ran ran = python("import mmap; m = mmap.mmap(-1, 1 << 30); x = b'x' * (20 << 20)", {.memory_mb = 64});
  output_of(ran);
  EXPECT_GE(ran.usage.memory_kb, 20 << 10);
  EXPECT_LE(ran.usage.memory_kb, 64 << 10);
}

TEST(Limits, ProcessesAreCountedExactly) {
  const Ran ran = python(R"(
import os, time
for _ in range(40):
    if os.fork() == 0:
        time.sleep(20)
        os._exit(0)
    print(end="+")
)",
                         {.processes = 8});
  expect_verdict(ran, Status::kLimitExceeded, Limit::kProcesses);
  EXPECT_EQ(ran.out, "+++++++");
}

TEST(Limits, OrphansAreReapedAndGiveTheirPlacesBack) {
  const Ran ran =
      bash("for i in {1..30}; do p=$(true & echo $!); while [ -e /proc/$p ]; do :; done; done", {.processes = 12});
  output_of(ran);
  EXPECT_FALSE(ran.limit_hit);
}

TEST(Limits, OneDiskIsSharedByEveryWritableFolder) {
  const Ran ran =
      bash("set -e; for d in /tmp /dev/shm ~ .; do head -c 1200K /dev/zero > $d/f; echo -n +; done", {.disk_mb = 4});
  expect_verdict(ran, Status::kLimitExceeded, Limit::kDisk);
  EXPECT_EQ(ran.out, "+++");
}

TEST(Limits, InodesAreLimited) {
  const Ran ran = bash("touch f{1..100}", {.inodes = 20});
  expect_verdict(ran, Status::kLimitExceeded, Limit::kInodes);
  EXPECT_EQ(ran.files.size(), 20);
}

TEST(Limits, AJobThatSurvivesARefusalIsOkAndTheLimitIsNoted) {
  const Ran ran = bash("head -c 2M /dev/zero > /tmp/f; true", {.disk_mb = 1});
  EXPECT_EQ(ran.status, Status::kOk);
  EXPECT_EQ(ran.reason, "");
  EXPECT_EQ(ran.limit_hit, Limit::kDisk);
}

TEST(Limits, OpenFilesAreLimitedForGood) {
  EXPECT_EQ(output_of(bash("ulimit -n 99 2>/dev/null; ulimit -Sn; ulimit -Hn", {.open_files = 32})), "32\n32\n");
}

TEST(Limits, OutputPastTheCapEndsTheJobAndOutputBelowItDoesNot) {
  const Ran ran = bash("head -c 50M /dev/zero", {.output_cap_mb = 1});
  expect_verdict(ran, Status::kLimitExceeded, Limit::kOutputCap);
  EXPECT_LT(ran.out.size(), 3 << 20);
  EXPECT_EQ(output_of(bash("head -c 1M /dev/zero", {.output_kb = 1, .output_cap_mb = 1})).size(), 1 << 20);
}

}  // namespace
}  // namespace glovebox::executor
