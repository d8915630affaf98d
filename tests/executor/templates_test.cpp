// Which template a job gets, what it inherits from it, and what happens when there is none.
#include <csignal>
#include <set>

#include "executor/child_process.h"
#include "executor/warm/choice.h"
#include "tests/executor/harness.h"

namespace glovebox::executor {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::string kSayIfWarm = fmt::format("\nprint{}", kIsWarm);

Options python_options(const std::string& settings) {
  return {or_throw(load_runtimes(TemporaryFolder().write("glovebox.toml", "[runtimes.python]\n" + settings)))};
}

std::unique_ptr<Backend> backend_preloading(const TemporaryFolder& folder, std::string_view module) {
  return make_namespace_backend(python_options(
      fmt::format("mounts = ['{0}']\nenvironment = {{ PYTHONPATH = '{0}' }}\npreloads = {{ some = ['{1}'] }}",
                  folder.path().string(), module)));
}

std::string say(Backend& backend, const std::string& code, const Limits& limits = {}) {
  return output_of(run_on(backend, {.language = "python", .code = code, .limits = limits}));
}

std::vector<std::string_view> choices_for(const Job& job) {
  static const Runtime kPython = or_throw(load_runtimes({})).back();
  return choose_preloads(kPython, job);
}

TEST(Templates, TheSmallestSetThatHasTheJobsImportsIsChosen) {
  EXPECT_THAT(choices_for({.code = "import math  # not pandas\nprint('import numpy')"}), ElementsAre("bare"));
  EXPECT_THAT(choices_for({.code = "from typing import List"}), ElementsAre("standard", "bare"));
  EXPECT_THAT(choices_for({.code = "import json, re, csv, numpy"}), ElementsAre("numpy", "bare"));
  EXPECT_THAT(choices_for({.code = "import os, numpy as pandas"}), ElementsAre("numpy", "bare"));
  EXPECT_THAT(choices_for({.code = "try: from pandas.api import types"}), ElementsAre("pandas", "bare"));
  EXPECT_THAT(choices_for({.code = "import matplotlib.pyplot as plt"}), ElementsAre("plots", "bare"));
  EXPECT_THAT(choices_for({.code = "import pandas; import seaborn"}), ElementsAre("science", "bare"));
  const std::vector<InputFile> files = {{"helper.py", "import numpy"}, {"notes.txt", "import pandas"}};
  EXPECT_THAT(choices_for({.code = "import helper", .files = files}), ElementsAre("numpy", "bare"));
}

TEST(Templates, AJobWithVariablesThatAreReadAtStartUpStartsCold) {
  for (const char* name : {"PYTHONHASHSEED", "TZ", "LD_LIBRARY_PATH"}) {
    EXPECT_THAT(choices_for({.environment = {{name, "1"}}}), IsEmpty()) << name;
  }
  EXPECT_THAT(choices_for({.environment = {{"DB_PASSWORD", "x"}}}), ElementsAre("bare"));
}

TEST(Templates, OnlyAJobThatImportsPandasHasItInMemory) {
  const std::string code = "print('/pandas/' in open('/proc/self/maps').read())" + kSayIfWarm;
  EXPECT_EQ(say(warm_backend(), code + "\nimport pandas"), "True\nTrue\n");
  EXPECT_EQ(say(warm_backend(), code), "False\nTrue\n");
}

TEST(Templates, AJobWithMoreCoresGetsItsThreads) {
  const std::string code = "import numpy\na = numpy.ones((600, 600)); print((a @ a)[0, 0])" + kSayIfWarm;
  EXPECT_EQ(say(warm_backend(), code, {.cpu_percent = 200}), "600.0\nTrue\n");
}

TEST(Templates, MemoryTooSmallForThePreloadsIsChargedAsInAColdStart) {
  const Job job{.language = "python", .code = "import pandas", .limits = {.wall_ms = 60'000, .memory_mb = 16}};
  EXPECT_EQ(run_on(warm_backend(), job).status, Status::kOutOfMemory);
}

TEST(Templates, NoTwoJobsShareARandomValue) {
  std::set<std::string> seen;
  for (int job = 0; job < 3; ++job) {
    std::istringstream values(say(warm_backend(), R"(
import multiprocessing, numpy, random, scipy.stats, sklearn, tempfile
print(random.random(), scipy.stats.norm.rvs(), numpy.random.rand(), tempfile.mktemp())
print(multiprocessing.current_process().authkey.hex()))"));
    for (std::string value; values >> value;) seen.insert(value);
  }
  EXPECT_EQ(seen.size(), 15);
}

TEST(Templates, OpenSslIsSeededAnewThoughAPreloadHasDrawnFromIt) {
  const TemporaryFolder host;
  std::ignore = host.write("drawn.py", "import ssl; ssl.RAND_bytes(1)");
  const auto backend = backend_preloading(host, "drawn");
  const std::string code = "import drawn; print(drawn.ssl.RAND_bytes(16).hex())" + kSayIfWarm;
  const std::string first = say(*backend, code);
  EXPECT_THAT(first, testing::EndsWith("True\n"));
  EXPECT_NE(say(*backend, code), first);
}

TEST(Templates, AJobsMemoryHoldsNothingOfTheWorkersOrOfAnEarlierJobs) {
  const std::string secret = unique_word();
  ::setenv("WORKER_SECRET", secret.c_str(), 1);
  const auto backend = make_namespace_backend({or_throw(load_runtimes({}))});
  // The halves are never joined, so the search cannot find itself.
  const std::string search = fmt::format(R"(
import re
pattern, found = re.compile(b"{}(?:){}"), False
with open("/proc/self/mem", "rb", 0) as memory:
    for line in open("/proc/self/maps").readlines():
        if line.split()[1].startswith("rw"):
            start, end = (int(n, 16) for n in line.split()[0].split("-"))
            memory.seek(start)
            found |= bool(pattern.search(memory.read(end - start)))
print(found))",
                                         secret.substr(0, 11), secret.substr(11));
  const std::string holder = fmt::format("own = '{}'{}", secret, search);
  const Job earlier{.language = "python", .code = holder, .stdin_text = secret, .environment = {{"TOKEN", secret}}};
  EXPECT_EQ(output_of(run_on(*backend, earlier)), "True\n");
  for (int job = 0; job < 3; ++job) EXPECT_EQ(say(*backend, search + kSayIfWarm), "False\nTrue\n");
}

TEST(Templates, ADeadOneFailsItsJobAndIsReplaced) {
  for (int job = 0; job < 3; ++job) say(warm_backend(), "");  // leaves spares that were forked from it
  const std::string word = unique_word();
  const std::string code =
      fmt::format("import os; os.execl('/bin/bash', '{}', '-c', 'echo up; read -t 30 <> <(:)')", word);
  const Ran ran = run_on(warm_backend(), {.language = "python", .code = code},
                         [&](std::string_view) { ::kill(parent_of(processes_named(word).at(0)), SIGKILL); });
  EXPECT_EQ(ran.status, Status::kError);
  EXPECT_THAT(processes_named(word), IsEmpty());
  EXPECT_EQ(say(warm_backend(), kSayIfWarm), "True\n");
}

TEST(Templates, AMissingModuleIsLeftForTheJobToFindMissing) {
  const auto backend = make_namespace_backend(python_options("preloads = { some = ['absent.part', 'json'] }"));
  EXPECT_EQ(say(*backend, "import json\ntry: import absent\nexcept ImportError as e: print(e)" + kSayIfWarm),
            "No module named 'absent'\nTrue\n");
}

TEST(Templates, OneThatCannotStartLeavesJobsColdAndConfined) {
  const TemporaryFolder host;
  for (const std::string trouble :
       {"raise OSError", "import os; os._exit(0)", "import threading; threading.Timer(30, int).start()"}) {
    std::ignore = host.write("unfit.py", trouble);
    const auto backend = backend_preloading(host, "unfit");
    const std::string seen = say(*backend, "if 0: import unfit\nprint(open('/proc/self/status').read())" + kSayIfWarm);
    EXPECT_THAT(seen, HasSubstr("Seccomp:\t2\n"));
    EXPECT_THAT(seen, testing::EndsWith("False\n")) << trouble;
  }
}

TEST(Templates, TheDoctorSaysWhyARuntimeStartsCold) {
  const std::vector<Check> checks = check_host(python_options("command = ['/bin/true']"));
  EXPECT_TRUE(checks.back().passed);
  EXPECT_THAT(checks.back().detail, HasSubstr("but starts cold: the interpreter ended"));
}

TEST(Templates, TheyNeedNoProc) {
  Options options = python_options("");
  options.waived_controls = {"private-proc"};
  const auto backend = make_namespace_backend(options);
  EXPECT_EQ(say(*backend, "import gc, os; print(os.listdir('/proc'), gc.get_freeze_count() > 0)"), "[] True\n");
}

TEST(Templates, AnOperatorsVirtualenvWorks) {
  const TemporaryFolder host;
  const std::string venv = host.path().string();
  ASSERT_TRUE(ChildProcess({"/usr/bin/python3", "-m", "venv", "--without-pip", venv}, {})
                  .succeeds_within(std::chrono::seconds(60)));
  const auto packages = std::filesystem::directory_iterator(host.path() / "lib")->path() / "site-packages";
  std::ignore = host.write(packages / "in_house.py", "import os; imported_by = os.getppid()");
  const auto backend = make_namespace_backend(python_options(
      fmt::format("command = ['{0}/bin/python']\nmounts = ['{0}']\npreloads = {{ own = ['in_house'] }}", venv)));
  // A job's parent is outside its pid namespace, and a template's is the launcher.
  EXPECT_EQ(say(*backend, "import in_house, sys; print(sys.prefix, in_house.imported_by)"), venv + " 1\n");
}

}  // namespace
}  // namespace glovebox::executor
