// Runtimes, waivers, and finding out what the host can give.
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

#include "executor/confine/system.h"
#include "executor/host.h"
#include "tests/executor/harness.h"

namespace glovebox::executor {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Expected<std::vector<Runtime>> load(std::string_view config) {
  return load_runtimes(TemporaryFolder().write("glovebox.toml", config));
}

std::vector<Check> failures_of(const Options& options) {
  std::vector<Check> checks = check_host(options);
  std::erase_if(checks, [](const Check& check) { return check.passed; });
  return checks;
}

// "folder version controls" for each hierarchy.
std::vector<std::string> layout(std::string_view mountinfo, std::string_view membership) {
  std::vector<std::string> lines;
  for (const Hierarchy& hierarchy : find_hierarchies(mountinfo, membership, Controls::all())) {
    lines.push_back(hierarchy.folder.string() + (hierarchy.unified ? " v2" : " v1"));
    for (const std::string& name : hierarchy.controls.names()) lines.back() += " " + name;
  }
  return lines;
}

TEST(Runtimes, AnOverlayChangesOnlyWhatItNames) {
  const auto runtimes =
      or_throw(load("brokers = 'x'\n[runtimes.python]\ncommand = ['/opt/v/bin/python']\n"
                    "mounts = ['/opt/v/']\nenvironment = { A = 'b' }"));
  ASSERT_EQ(runtimes.size(), 3);
  const Runtime& changed = runtimes.back();
  EXPECT_THAT(changed.command, ElementsAre("/opt/v/bin/python"));
  EXPECT_THAT(changed.mounts, ElementsAre("/opt/v"));
  EXPECT_EQ(changed.source_file, "main.py");
  EXPECT_EQ(changed.environment.at("A"), "b");
  EXPECT_EQ(changed.environment.at("HOME"), "/home/sandbox");
}

TEST(Runtimes, AMistakeNamesItsFileLineAndKey) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"comand = []", ":2: runtimes.python.comand: is not one of"},
      {"command = 'python'", ":2: runtimes.python.command: must be an array"},
      {"command = ['python']", ":2: runtimes.python.command: must start with an absolute path"},
      {"source_file = 'a/b'", ":2: runtimes.python.source_file: must be a plain"},
      {"source_file = ''", ":2: runtimes.python.source_file: must be a plain"},
      {"mounts = ['opt']", ":2: runtimes.python.mounts: \"opt\" is not an absolute"},
      {"mounts = ['/opt/..']", ":2: runtimes.python.mounts: \"/\" overlaps"},
      {"mounts = ['/tmp/venv']", ":2: runtimes.python.mounts: \"/tmp/venv\" overlaps /tmp"},
      {"environment = { A = 1 }", ":2: runtimes.python.environment.A: must be a string"},
      {"preloads = { a = ['b c'] }", ":2: runtimes.python.preloads.a: \"b c\" is not the name of a module"},
      {"caches = { a = { cod = '' } }", ":2: runtimes.python.caches.a.cod: is not one of"},
      {"[runtimes.perl]", ":2: runtimes.perl: needs a command"},
      {"[runtimes.Perl]", ":2: runtimes.Perl: a runtime's name"},
      {"= broken", ":2: "}};
  for (const auto& [line, complaint] : cases) {
    const auto loaded = load("[runtimes.python]\n" + line);
    ASSERT_FALSE(loaded) << line;
    EXPECT_THAT(loaded.error().message, HasSubstr("glovebox.toml" + complaint));
  }
  EXPECT_FALSE(load_runtimes("/nonexistent/glovebox.toml"));
}

TEST(Runtimes, ANewOneSeesItsMountsReadOnlyAndOthersDoNotSeeThem) {
  const TemporaryFolder host;
  const std::string marker = host.write("marker", "shared\n");
  const auto backend = make_namespace_backend({or_throw(load(fmt::format(
      "[runtimes.dash]\ncommand = ['/bin/sh', '-e']\nsource_file = 'job'\nmounts = ['{}']", host.path().string())))});
  const std::string code = fmt::format("cat {0}; touch {0}.new", marker);

  const Ran ran = run_on(*backend, {.language = "dash", .code = code});
  EXPECT_EQ(ran.out, "shared\n");
  EXPECT_THAT(ran.err, HasSubstr("Read-only file system"));
  EXPECT_EQ(run_on(*backend, {.language = "bash", .code = code}).out, "");
}

TEST(Runtimes, AMissingInterpreterOrMountFailsOnlyItsOwnChecksAndJobs) {
  const Options options{
      or_throw(load("[runtimes.javascript]\ncommand = ['/usr/bin/no-such-node']\n"
                    "[runtimes.python]\nmounts = ['/no/such/venv']"))};
  const std::vector<Check> failures = failures_of(options);
  ASSERT_EQ(failures.size(), 2);
  EXPECT_THAT(failures[0].remedy, HasSubstr("Install /usr/bin/no-such-node"));
  EXPECT_THAT(failures[1].detail, HasSubstr("/no/such/venv"));

  const auto backend = make_namespace_backend(options);
  const Ran ran = run_on(*backend, {.language = "javascript"});
  EXPECT_EQ(ran.status, Status::kError);
  EXPECT_THAT(ran.reason, HasSubstr("cannot start /usr/bin/no-such-node"));
  EXPECT_EQ(ran.err, "");
  EXPECT_EQ(run_on(*backend, {.language = "python"}).status, Status::kError);
  EXPECT_EQ(output_of(run_on(*backend, {.language = "bash", .code = "echo fine"})), "fine\n");
}

TEST(Controls, AllAreInForceByDefault) {
  EXPECT_THAT(stock_backend().controls(),
              ElementsAre("namespaces", "read-only-root", "no-privileges", "seccomp", "private-proc", "no-core-dumps",
                          "memory-limit", "process-limit", "cpu-time-limit", "cpu-share", "observation", "decoys"));
  for (const Check& check : check_host(stock_options())) EXPECT_TRUE(check.passed) << check.name << check.detail;
}

TEST(Controls, WaivedOnesAreOffAndLeftOutOfTheRecord) {
  Options options = stock_options();
  options.waived_controls = {"decoys",       "seccomp",       "private-proc",   "no-core-dumps",
                             "memory-limit", "process-limit", "cpu-time-limit", "cpu-share"};
  const auto backend = make_namespace_backend(options);
  EXPECT_THAT(backend->controls(), ElementsAre("namespaces", "read-only-root", "no-privileges"));
  const Ran ran = run_on(*backend, {.language = "bash", .code = "ls /proc; id -u", .limits = {.processes = 1}});
  EXPECT_EQ(output_of(ran), "1000\n");
  EXPECT_GT(ran.usage.memory_kb, 0);
}

TEST(Controls, AWaiverMustNameOneThatCanBeWaived) {
  for (const std::string name : {"secomp", "namespaces"}) {
    const Options options{.waived_controls = {name}};
    EXPECT_THAT([&] { make_namespace_backend(options); },
                ThrowsMessage<Failure>(AllOf(HasSubstr(name), HasSubstr("seccomp, private-proc"))));
    EXPECT_EQ(failures_of(options).size(), 1);
  }
}

// A mount namespace with nothing at /sys/fs/cgroup stands for a host that gives no cgroups.
TEST(Controls, AHostWithoutCgroupsStopsTheWorkerWithTheRemedy) {
  const auto start_without_cgroups = [] {
    const std::string uid_map = fmt::format("{0} {0} 1", ::geteuid());
    const std::string gid_map = fmt::format("{0} {0} 1", ::getegid());
    must(::unshare(::geteuid() == 0 ? CLONE_NEWNS : CLONE_NEWUSER | CLONE_NEWNS), "unshare");
    if (::geteuid() != 0) {
      write_setting(AT_FDCWD, "/proc/self/setgroups", "deny");
      write_setting(AT_FDCWD, "/proc/self/uid_map", uid_map);
      write_setting(AT_FDCWD, "/proc/self/gid_map", gid_map);
    }
    must(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "make mounts private");
    must(::mount("none", "/sys/fs/cgroup", "tmpfs", MS_RDONLY, nullptr), "cover the cgroups");
    try {
      make_namespace_backend({});
    } catch (const Failure& failure) {
      write_all(STDERR_FILENO, failure.what());
    }
    ::_exit(0);
  };
  EXPECT_EXIT(start_without_cgroups(), testing::ExitedWithCode(0),
              "\"memory-limit\": the cgroup .* is not delegated.*sudo .* delegate-cgroups .*waive \"memory-limit\"");
}

TEST(Controls, CoreDumpsThatALimitCannotStopAreNoticed) {
  EXPECT_FALSE(core_dump_leak("core\n", false));
  EXPECT_FALSE(core_dump_leak("|/usr/lib/systemd/systemd-coredump\n", true));
  EXPECT_TRUE(core_dump_leak("|/usr/lib/systemd/systemd-coredump\n", false));
  EXPECT_TRUE(core_dump_leak("@/run/systemd/coredump\n", true));
}

TEST(Hierarchies, Version2GivesEveryControl) {
  EXPECT_THAT(layout("30 24 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n", "0::/user.slice/a:b.scope\n"),
              ElementsAre("/cg/user.slice/a:b.scope v2 memory-limit process-limit cpu-time-limit cpu-share"));
}

TEST(Hierarchies, AHybridHostUsesEachControllerWhereItIs) {
  EXPECT_THAT(layout("1 0 0:1 / /cg/set rw - cgroup cgroup rw,cpuset\n"
                     "2 0 0:2 / /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
                     "3 0 0:3 /docker/1 /cg/memory rw - cgroup cgroup rw,memory\n"
                     "4 0 0:4 / /cg/unified rw - cgroup2 cgroup2 rw\n",
                     "3:cpuset:/\n2:cpu,cpuacct:/\n1:memory:/docker/1/in\n0::/u\n"),
              ElementsAre("/cg/memory/in v1 memory-limit", "/cg/unified/u v2 process-limit",
                          "/cg/cpu v1 cpu-time-limit cpu-share"));
}

TEST(Hierarchies, AMountThatDoesNotHoldTheProcessIsNotUsed) {
  EXPECT_THAT(layout("1 0 0:1 /other /cg rw - cgroup2 cgroup2 rw\n", "0::/mine\n"), ElementsAre());
}

}  // namespace
}  // namespace glovebox::executor
