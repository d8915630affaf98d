// Nothing outlives its job, whoever dies, and whoever the worker is.
#include <sys/stat.h>

#include <csignal>
#include <future>

#include "core/files.h"
#include "executor/cgroup/delegation.h"
#include "executor/cgroup/folder.h"
#include "executor/observe/decoys.h"
#include "tests/executor/harness.h"
#include "tests/executor/worker_process.h"

namespace glovebox::executor {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::IsEmpty;

// Leaves a daemon that holds stdout open, and goes on once it is running.
std::string start_daemon(const std::string& word) {
  return fmt::format(
      "mkfifo /tmp/up; (setsid bash -c \"exec -a {} bash -c 'echo > /tmp/up; sleep 60; :'\" &)\n"
      "read < /tmp/up\n",
      word);
}

std::ptrdiff_t open_descriptors() { return std::distance(fs::directory_iterator("/proc/self/fd"), {}); }

std::size_t job_cgroups() {
  std::size_t count = 0;
  for (const fs::path& cgroup : cgroups_of_worker(::getpid())) {
    std::error_code gone;
    for (const auto& entry : fs::directory_iterator(cgroup)) count += entry.is_directory(gone) ? 1 : 0;
  }
  return count;
}

TEST(Lifetime, ADaemonHoldingStdoutDiesWithTheJob) {
  const std::string word = unique_word();
  EXPECT_EQ(output_of(bash(start_daemon(word) + "echo done")), "done\n");
  EXPECT_THAT(processes_named(word), IsEmpty());
}

TEST(Lifetime, ASinkThatThrowsLeavesNothingRunning) {
  const std::string word = unique_word();
  const std::string code = start_daemon(word) + "echo up; sleep 60";
  EXPECT_THROW(run({.language = "bash", .code = code}, [](std::string_view) { throw std::logic_error("sink"); }),
               std::logic_error);
  EXPECT_THAT(processes_named(word), IsEmpty());
}

TEST(Lifetime, AKilledWorkerLeavesNoProcessAndNoCgroup) {
  stock_backend();  // settles this process's cgroups, which the worker then shares
  const std::string word = unique_word();
  WorkerProcess worker(start_daemon(word) + "sleep 60");
  worker.begin();
  ASSERT_TRUE(eventually([&] { return !processes_named(word).empty(); }));
  ASSERT_FALSE(cgroups_of_worker(worker.pid()).empty());

  ::kill(worker.pid(), SIGKILL);
  EXPECT_TRUE(eventually([&] { return processes_named(word).empty(); }));
  EXPECT_TRUE(eventually([&] { return cgroups_of_worker(worker.pid()).empty(); }));
}

TEST(Lifetime, ANewWorkerSweepsStaleCgroupsAndSparesLiveOnes) {
  output_of(bash("true"));
  const std::vector<fs::path> live = cgroups_of_worker(::getpid());
  const fs::path stale = live.at(0).parent_path() / ("glovebox-jobs-" + unique_word());
  std::error_code swept_already;
  fs::create_directories(stale / "job-1", swept_already);

  make_namespace_backend(stock_options());
  EXPECT_TRUE(eventually([&] { return !fs::exists(stale); }));
  EXPECT_EQ(cgroups_of_worker(::getpid()), live);
}

TEST(Lifetime, ADeadLauncherFailsItsJobAndIsReplaced) {
  const std::string word = unique_word();
  const std::string code = fmt::format("exec -a {} bash -c 'echo up; read -t 30 <> <(:)'", word);
  const Ran ran = run({.language = "bash", .code = code}, [&](std::string_view) {
    const pid_t parent = parent_of(processes_named(word).at(0));
    const pid_t launcher = testing_warm_starts() ? parent_of(parent) : parent;
    ASSERT_EQ(parent_of(parent_of(launcher)), ::getpid());
    ::kill(launcher, SIGKILL);
  });
  EXPECT_EQ(ran.status, Status::kError);
  EXPECT_THAT(processes_named(word), IsEmpty());
  EXPECT_EQ(output_of(bash("echo again")), "again\n");
}

TEST(Lifetime, ManyJobsFromShortLivedThreadsKeepApartAndLeakNothing) {
  const auto backend = make_test_backend();
  const std::size_t cgroups_before = job_cgroups();
  const std::size_t hierarchies = claim_cgroups(Controls::all()).hierarchies.size();
  const auto run_some = [&](int thread) {
    for (int i = 0; i < 20; ++i) {
      const std::string input = fmt::format("{}.{}", thread, i);
      EXPECT_EQ(output_of(run_on(*backend, {.language = "bash", .code = "cat", .stdin_text = input})), input);
    }
  };
  const auto only_spares_are_left = [&] {
    return job_cgroups() == cgroups_before + stock_options().spare_sandboxes * hierarchies;
  };
  std::async(std::launch::async, run_some, 0).get();  // the launcher must outlive the thread that started it
  ASSERT_TRUE(eventually(only_spares_are_left));
  const std::ptrdiff_t before = open_descriptors();

  std::vector<std::future<void>> threads;
  for (int thread = 1; thread <= 6; ++thread) threads.push_back(std::async(std::launch::async, run_some, thread));
  for (auto& thread : threads) thread.get();

  EXPECT_TRUE(eventually([&] { return only_spares_are_left() && open_descriptors() <= before; }));
}

TEST(Lifetime, OneJobBuildsOneSandboxAndABackendTakesItsSparesWithIt) {
  auto backend = make_test_backend();
  const std::size_t before = job_cgroups();
  const std::size_t launchers_before = cgroups_of_worker(::getpid()).size();
  output_of(run_on(*backend, {.language = "bash"}));
  EXPECT_EQ(job_cgroups(), before);

  output_of(run_on(*backend, {.language = "bash"}));
  EXPECT_TRUE(eventually([&] { return job_cgroups() > before; }));
  backend.reset();
  EXPECT_EQ(cgroups_of_worker(::getpid()).size(), launchers_before);
}

TEST(Lifetime, ASpareServesOnlyJobsWithItsLimits) {
  for (int i = 0; i < 8; ++i) {
    for (const std::int64_t disk_mb : {1, 2}) {
      EXPECT_EQ(output_of(bash("stat -fc %b .", {.disk_mb = disk_mb})),
                fmt::format("{}\n", (disk_mb << 20) / ::getpagesize() + Decoys::kFiles));
    }
  }
}

// Under root, a worker as a user that exists only here, in cgroups delegated to it. Otherwise, as the test's own user.
class UnprivilegedWorker {
 public:
  UnprivilegedWorker() = default;
  UnprivilegedWorker(const UnprivilegedWorker&) = delete;
  UnprivilegedWorker& operator=(const UnprivilegedWorker&) = delete;
  ~UnprivilegedWorker() {
    for (const fs::path& folder : delegated_) remove_cgroup_tree(folder);
  }

  std::string run(const std::string& code, const std::string& oci_backend = "") {
    stock_backend();
    const bool root = ::geteuid() == 0;
    WorkerProcess worker(code, root ? 60'000 + ::getpid() % 4000 : ::geteuid(), oci_backend);
    if (root) delegated_ = delegate_cgroups(worker.pid());
    worker.begin();
    return worker.account();
  }

 private:
  std::vector<fs::path> delegated_;
};

TEST(Unprivileged, AJobIsConfinedAndFilesWithNoPermissionsComeBack) {
  EXPECT_EQ(UnprivilegedWorker().run("echo /proc/[0-9]* > /dev/stdout; grep CapEff /proc/self/status; id -u\n"
                                     "mkdir d; echo hidden > d/f; chmod 0 d/f d ."),
            "ok\n/proc/2\nCapEff:\t0000000000000000\n1000\nd/f=hidden\n");
}

TEST(Unprivileged, JobsStartTheWayTheSuiteClaims) {
  EXPECT_EQ(UnprivilegedWorker().run("echo $STARTED_WARM"), testing_warm_starts() ? "ok\nTrue\n" : "ok\n\n");
}

TEST(Unprivileged, LimitsHold) {
  EXPECT_EQ(UnprivilegedWorker().run("python3 -c 'x = b\"x\" * (200 << 20)'"), "out_of_memory\n");
}

// tests/e2e/test_backends.py has the rest of their contract.
TEST(Containers, AnOrdinaryUserRunsThemWithinLimits) {
  for (const std::string backend : {"runc", "gvisor"}) {
    EXPECT_EQ(UnprivilegedWorker().run("id -u; echo made > f; chmod 0 f", backend), "ok\n1000\nf=made\n") << backend;
    EXPECT_EQ(UnprivilegedWorker().run("python3 -c 'x = b\"x\" * (200 << 20)'", backend), "out_of_memory\n") << backend;
  }
}

TEST(Lifetime, AJobThatIsCalledOffEndsWithItsChildrenAndKeepsItsOutput) {
  const std::string word = unique_word();
  const std::string code = fmt::format("(exec -a {} sleep 30) & echo begun; wait", word);
  bool begun = false;
  const Ran ran = run({.language = "bash",
                       .code = code,
                       .limits = {.wall_ms = 60'000},
                       .is_called_off = [&] { return begun && !processes_named(word).empty(); }},
                      [&](std::string_view) { begun = true; });
  EXPECT_EQ(ran.status, Status::kCancelled);
  EXPECT_EQ(ran.out, "begun\n");
  EXPECT_TRUE(processes_named(word).empty());
}

}  // namespace
}  // namespace glovebox::executor
