// Ordinary programs run unchanged, and their files go in and come out.
#include <csignal>

#include "tests/executor/harness.h"

namespace glovebox::executor {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// "path=content", or "path!reason" for a file that is withheld.
std::vector<std::string> files_of(const Ran& ran) {
  output_of(ran);
  std::vector<std::string> files;
  files.reserve(ran.files.size());
  for (const OutputFile& file : ran.files) {
    files.push_back(file.path + (file.withheld.empty() ? "=" + file.content : "!" + file.withheld));
  }
  return files;
}

TEST(Programs, EachStockLanguageRuns) {
  EXPECT_EQ(output_of(python("print(6 * 7)")), "42\n");
  EXPECT_EQ(output_of(bash("echo $((6 * 7))")), "42\n");
  EXPECT_EQ(output_of(run({.language = "javascript", .code = "console.log(6 * 7)"})), "42\n");
}

TEST(Programs, AnUnknownLanguageIsInvalidAndTheKnownOnesAreNamed) {
  const Ran ran = run({.language = "cobol"});
  EXPECT_EQ(ran.status, Status::kInvalid);
  EXPECT_THAT(ran.reason, HasSubstr("bash, javascript, python"));
}

TEST(Programs, ATracebackShowsOnlyTheJobsOwnLines) {
  const Ran ran = python("raise ValueError('no')");
  EXPECT_EQ(ran.status, Status::kFailed);
  EXPECT_EQ(ran.exit_code, 1);
  EXPECT_EQ(ran.err,
            "Traceback (most recent call last):\n  File \"/sandbox/main.py\", line 1, in <module>\n"
            "    raise ValueError('no')\nValueError: no\n");
}

TEST(Programs, ExitCode137AndSelfInflictedKillsAreTheJobsOwnFailures) {
  const Ran exited = bash("exit 137");
  EXPECT_EQ(exited.status, Status::kFailed);
  EXPECT_EQ(exited.exit_code, 137);
  EXPECT_FALSE(exited.signal);

  const Ran killed = bash("kill -KILL $$");
  EXPECT_EQ(killed.status, Status::kFailed);
  EXPECT_EQ(killed.signal, SIGKILL);
  EXPECT_FALSE(killed.limit_hit);
  EXPECT_THAT(killed.reason, HasSubstr("SIGKILL"));
}

TEST(Programs, SignalsActAsUsualBecauseTheJobIsNotPidOne) {
  EXPECT_EQ(python("import os; os.kill(os.getpid(), 15); print('survived')").signal, SIGTERM);
  EXPECT_EQ(output_of(bash("yes | head -1; echo ${PIPESTATUS[0]}")), "y\n141\n");
}

TEST(Programs, OutputIsPassedOnByteForByte) {
  const Ran ran = bash(R"(printf 'a\0\xff' > /dev/stdout; printf 'b\0' > /dev/stderr)");
  EXPECT_EQ(output_of(ran), std::string("a\0\xff", 3));
  EXPECT_EQ(ran.err, std::string("b\0", 2));
}

TEST(Programs, ALargeStdinDoesNotDeadlockAgainstOutput) {
  const std::string input(4 << 20, 'x');
  const Ran ran = run({.language = "bash", .code = "head -c 1M /dev/zero >&2; cat /dev/stdin", .stdin_text = input});
  EXPECT_TRUE(output_of(ran) == input);
  EXPECT_EQ(output_of(bash("wc -c")), "0\n");
}

TEST(Programs, TheUsualFacilitiesOfPythonWork) {
  EXPECT_EQ(output_of(python(R"(
import asyncio, getpass, multiprocessing, os, socket, sqlite3, ssl, subprocess, tempfile, threading
async def echo():
    server = await asyncio.start_server(lambda reader, writer: writer.write(b"hi\n"), "localhost", 8000)
    reader, _ = await asyncio.open_connection("localhost", 8000)
    return await reader.readline()
assert asyncio.run(echo()) == b"hi\n"
with multiprocessing.Pool(2) as pool:
    assert pool.map(abs, [-1, -2]) == [1, 2]
with tempfile.NamedTemporaryFile() as file:
    sqlite3.connect(file.name).execute("pragma user_version = 1")
thread = threading.Thread(target=os.makedirs, args=[os.path.expanduser("~/.cache/matplotlib")])
thread.start(); thread.join()
assert os.path.isdir("/home/sandbox/.cache/matplotlib")
assert subprocess.check_output(["awk", "BEGIN { print 1 }"]) == b"1\n"  # through /etc/alternatives
assert socket.if_nameindex()[0] == (1, "lo")
os.environ.clear()
print(getpass.getuser(), socket.gethostname())
)")),
            "sandbox sandbox\n");
}

TEST(Programs, NumericalLibrariesAreToldTheCpuShare) {
  EXPECT_EQ(output_of(bash("echo $OPENBLAS_NUM_THREADS $OMP_NUM_THREADS", {.cpu_percent = 50})), "1 1\n");
}

TEST(Files, OnlyThoseCreatedOrChangedComeBack) {
  const std::vector<InputFile> inputs = {
      {"same.txt", "same"}, {"data/edited.txt", "old"}, {"deleted.txt", "x"}, {"helper.py", "x = 1"}};
  const Ran ran = run({.language = "python",
                       .code = R"(
import helper, os
assert os.path.isdir("__pycache__")
open("same.txt", "w").write("same")
open("data/edited.txt", "w").write("new")
open("data/made.bin", "wb").write(b"\xff")
open("empty", "w").close()
open("main.py", "a").write("#")
open("/tmp/elsewhere", "w").close()
os.remove("deleted.txt")
)",
                       .files = inputs});
  EXPECT_THAT(files_of(ran), ElementsAre("data/edited.txt=new", "data/made.bin=\xff", "empty="));
  EXPECT_EQ(ran.files.at(0).size, 3);
}

TEST(Files, UnusableInputPathsAreInvalidAndNothingRuns) {
  const std::vector<std::vector<InputFile>> cases = {{{"../up"}},
                                                     {{"/absolute"}},
                                                     {{""}},
                                                     {{"a//b"}},
                                                     {{"main.sh"}},
                                                     {{"a"}, {"a"}},
                                                     {{"a"}, {"a/b"}},
                                                     {{"a/b"}, {"a"}},
                                                     {{std::string("a\0b", 3)}},
                                                     {{"d/a"}, {"d/a/b"}},
                                                     {{std::string(256, 'a')}}};
  for (const auto& files : cases) {
    const Ran ran = run({.language = "bash", .code = "echo ran", .files = files});
    EXPECT_EQ(ran.status, Status::kInvalid) << files.back().path << ran.reason;
    EXPECT_EQ(ran.out, "");
  }
}

TEST(Files, InputsThatDoNotFitNameTheLimit) {
  const std::vector<InputFile> files = {{"a", std::string(2 << 20, 'x')}, {"b"}, {"c"}};
  const Ran large = run({.language = "bash", .code = "echo ran", .files = files, .limits = {.disk_mb = 1}});
  EXPECT_EQ(large.status, Status::kLimitExceeded);
  EXPECT_EQ(large.limit_hit, Limit::kDisk);
  EXPECT_EQ(large.out + large.err, "");
  EXPECT_EQ(run({.language = "bash", .files = files, .limits = {.inodes = 2}}).limit_hit, Limit::kInodes);
}

TEST(Files, LinksAndPipesAreListedAndNeverFollowed) {
  const TemporaryFolder host;
  const Ran ran = bash(
      fmt::format("ln -s {} file; ln -s {} folder; mkfifo pipe", host.write("marker", "secret"), host.path().string()));
  EXPECT_THAT(files_of(ran), ElementsAre("file!It is a symbolic link.", "folder!It is a symbolic link.",
                                         "pipe!It is not a regular file."));
}

TEST(Files, SparseFilesAndHardLinksCannotMultiplyTheDisk) {
  const Ran ran = bash("head -c 600K /dev/zero > a; ln a b; truncate -s 1G c; echo -n small > d", {.disk_mb = 1});
  ASSERT_EQ(ran.files.size(), 4);
  EXPECT_EQ(ran.files[0].content.size(), 600 << 10);
  EXPECT_THAT(ran.files[1].withheld, HasSubstr("disk_mb"));
  EXPECT_THAT(ran.files[2].withheld, HasSubstr("disk_mb"));
  EXPECT_EQ(ran.files[2].size, 1 << 30);
  EXPECT_EQ(ran.files[3].content, "small");
}

TEST(Files, DeepNestingIsCutOffWithAReason) {
  const Ran ran = python("import os\nfor _ in range(3000): os.mkdir('d'); os.chdir('d')\nopen('f', 'w')");
  EXPECT_THAT(files_of(ran), ElementsAre(HasSubstr("d/d!It is more than 32 folders deep.")));
}

TEST(Files, ThosePastTheCapAreCounted) {
  const Ran ran = bash("touch f{1..1000}");
  ASSERT_EQ(ran.files.size(), 257);
  EXPECT_THAT(ran.files.back().withheld, HasSubstr("744 more files"));
}

TEST(Files, AFoldersOwnKeepTheirPlacesBesideACrowdedSubfolder) {
  const Ran ran = bash("mkdir a; touch a/f{1..300}; echo -n kept > z");
  EXPECT_THAT(files_of(ran), testing::Contains("z=kept"));
  EXPECT_THAT(ran.files.back().withheld, HasSubstr("45 more files"));
}

}  // namespace
}  // namespace glovebox::executor
