// Each program runs cold and warm, and everything that comes of it must be the same.
#include "tests/executor/harness.h"

namespace glovebox::executor {
namespace {

using testing::HasSubstr;

struct Program {
  const char* name;
  const char* code;
  const char* expected;  // part of the account, so that the two cannot agree by both going wrong
  std::vector<InputFile> files;
};

std::string account_of(const Ran& ran) {
  std::string account = fmt::format("{} exit={} signal={}\nout:{}\nerr:{}\n", name_of(ran.status),
                                    ran.exit_code.value_or(-1), ran.signal.value_or(0), ran.out, ran.err);
  for (const OutputFile& file : ran.files) account += fmt::format("{}={};", file.path, file.content);
  return account;
}

constexpr const char* kNoisy = R"(
class Noisy:
    def __init__(self, name): self.name = name
    def __del__(self): print("del", self.name)
)";

const std::vector<Program> kPrograms = {
    {"MainAndItsAttributes", R"(
import sys
print(list(globals()), __name__, __file__, __cached__, __spec__, __package__, __doc__, __annotations__)
print(type(__loader__), vars(__loader__), __builtins__, vars(sys.modules["__main__"]) is globals())
print(sys.argv, sys.orig_argv, sys.path, sys.flags, sys.executable, sys.exc_info(), hasattr(sys, "last_value"))
print(sys.excepthook, open("/proc/self/cmdline").read().split("\0"))
)",
     "['main.py'] ['/usr/bin/python3', 'main.py'] ['/sandbox', "},
    {"TheSameModulesAreLoaded", "import sys; print(sorted(sys.modules))", "'os'"},
    {"PreloadsAreOutOfSightUntilImported",
     "import sys\nprint('pandas' in sys.modules, 'json' in sys.modules)\nimport pandas\nprint('numpy' in sys.modules)",
     "False False\nTrue"},
    {"Environment", "import os; print(sorted(os.environ.items())); os.system('echo $OWN')", "('OWN', 'a=b')"},
    {"StandardStreams", R"(
import sys
for s in sys.stdin, sys.stdout, sys.stderr:
    print(s, s.errors, s.line_buffering, s.write_through, s.seekable(), s.isatty(), type(s.buffer))
print(input(), sys.stdin.read())
)",
     "first second"},
    {"SignalsAndDescriptors", R"(
import os, resource, signal
print([signal.getsignal(number) for number in range(1, 32)], signal.alarm(0), os.umask(0), os.getpid(), os.getppid())
print([line for line in open("/proc/self/status") if line.startswith(("SigB", "SigI", "SigC", "Threads", "Cap"))])
print(os.listdir("/proc/self/fd"), os.open("/dev/null", 0), resource.getrlimit(resource.RLIMIT_NOFILE))
)",
     "['0', '1', '2', '3'] 3 (1024, 1024)"},
    {"TheStackHoldsOnlyTheJob", R"(
import sys, traceback, warnings
def depth(n):
    try: return depth(n + 1)
    except RecursionError: return n
print(depth(0), sys._getframe().f_back)
traceback.print_stack()
warnings.warn("careful", stacklevel=2)
)",
     " None\n"},
    {"ExitWithNothing", "raise SystemExit", "ok exit=0"},
    {"ExitWithANumber", "import sys; sys.exit(259)", "exit=3"},
    {"ExitWithANegativeNumber", "exit(-2)", "exit=254"},
    {"ExitWithAHugeNumber", "exit(2 ** 80)", "exit=255"},
    {"ExitWithText", "exit('no good')", "err:no good"},
    {"ExitWithATuple", "raise SystemExit(1, 2)", "err:(1, 2)"},
    {"ExitWithASubclass", "class Done(SystemExit):\n    code = 7\nraise Done", "exit=7"},
    {"KeyboardInterrupt", "import atexit, os; atexit.register(print, 'bye'); os.kill(os.getpid(), 2); print('no')",
     "signal=2\nout:bye"},
    {"SyntaxError", "print('never')\ndef f(:\n", "SyntaxError"},
    {"UndecodableSource", "print('\xff')", "SyntaxError"},
    {"DeclaredEncoding", "# coding: latin-1\nprint('\xe9')", "out:\xc3\xa9"},
    {"ChainedTraceback", "try: 1 / 0\nexcept Exception as e: raise KeyError('k') from e", "direct cause"},
    {"TracebackThroughAPreload", "import pandas\npandas.DataFrame()['absent']", "KeyError: 'absent'"},
    {"MissingModule", "import numpy, no_such_module", "ModuleNotFoundError"},
    {"OwnExceptionHook", "import sys\nsys.excepthook = lambda *a: sys.exit(9)\n1 / 0", "exit=9"},
    {"FailingFinalFlush", "import sys; sys.stdout = open('/dev/full', 'w'); print('lost')", "exit=120"},
    {"ThreadsAreJoinedBeforeAtexit", R"(
import atexit, threading
atexit.register(print, "second registered")
atexit.register(lambda: print("first", "__file__" in globals()))
threading.Thread(target=lambda: (threading.main_thread().join(), print("thread"))).start()
)",
     "thread\nfirst False\nsecond"},
    {"DaemonThreadsAreNotJoined",
     "import threading\nthreading.Thread(target=threading.Event().wait, daemon=True).start()\n"
     "f = open('f', 'w'); f.write('kept')",
     "f=kept;"},
    {"ExecutorsFinishTheirWork",
     "import numpy, concurrent.futures as c\nc.ThreadPoolExecutor().submit(print, 'worked')", "worked"},
    {"Finalisers",
     "from noisy import *\nimport noisy\na = Noisy('main')\nnoisy.b = Noisy('module')\n"
     "c = Noisy('cycle'); c.self = c; del c",
     "del cycle\ndel main\ndel module",
     {{"noisy.py", kNoisy}}},
    {"FinalisersSeeTheirGlobals",
     "import os\nclass A:\n    def __del__(self): print(os.sep, word)\nword = 'there'\na = A()\nexit(4)", "/ there"},
    {"FilesLeftOpen",
     R"(
import builtins, gzip, helper, os, pandas, sys
a = open("a", "w"); a.write("main")
def keeps_globals_in_a_cycle(): pass
builtins.c = open("c", "w"); c.write("builtins")
os.d = open("d", "wb"); os.d.write(b"shared")
sys.stdout = open("e", "w"); print(end="stdout")
)",
     "a=main;b=helper;c=builtins;d=shared;e=stdout;",
     {{"helper.py", "b = open('b', 'w'); b.write('helper')"}}},
    {"FinalisersOfAFailedJobsFrames", "def f():\n    a = open('a', 'w'); a.write('x'); 1 / 0\nf()", "a=x;"},
    {"TemporaryFilesAreRemoved",
     "import pandas, tempfile\nf = tempfile.NamedTemporaryFile(dir='.'); d = tempfile.TemporaryDirectory(dir='.')\n"
     "open(d.name + '/x', 'w').close(); print(tempfile.gettempdir())",
     "out:/tmp\n"},
    {"CStreamsAreFlushed", "import ctypes, numpy; ctypes.CDLL(None).printf(b'from C')", "from C"},
    {"Logging", "import logging, pandas\nlogging.basicConfig(filename='log'); logging.warning('w')", "log=WARNING"},
    {"Fork", R"(
import atexit, os, threading
atexit.register(print, "exit")
if os.fork() == 0: exit(5)
print(os.wait(), threading.main_thread().native_id)
)",
     "exit\n(3, 1280) 2\nexit"},
    {"Multiprocessing", R"(
import multiprocessing, numpy
def square(x): return int(numpy.square(x))
if __name__ == "__main__":
    for method in "fork", "spawn", "forkserver":
        with multiprocessing.get_context(method).Pool(1) as pool: print(pool.map(square, [2, 3]))
)",
     "[4, 9]\n[4, 9]\n[4, 9]"},
    {"SignallingTheMainThread", R"(
import signal, threading
signal.pthread_sigmask(signal.SIG_BLOCK, [10])
threading.Thread(target=signal.pthread_kill, args=[threading.get_ident(), 10]).start()
print(signal.sigtimedwait([10], 5).si_signo)
)",
     "out:10"},
    {"PicklingTheJobsClassesAndAPreloads",
     "import pandas, pickle\nclass A: pass\nprint(*map(type, pickle.loads(pickle.dumps([A(), pandas.Series([1])]))))",
     "__main__.A"},
    {"OwnJsonAsAnInput", "import json; print(json.own); import numpy", "out:1", {{"json.py", "own = 1"}}},
    {"OwnPandasAsAnInput", "import pandas; print(pandas.own)", "out:1", {{"pandas/__init__.py", "own = 1"}}},
    {"OwnModulesWrittenFirst", R"(
import importlib, re
for name in "json", "pandas": open(name + ".py", "w").write("own = 1")
importlib.invalidate_caches()
import json, pandas
print(json.own, pandas.own)
)",
     "out:1 1"},
    {"OwnModuleOnAnAddedPath",
     "import sys; sys.path.insert(0, 'lib'); import numpy; print(numpy.own)",
     "out:1",
     {{"lib/numpy.py", "own = 1"}}},
    {"TheStandardLibraryPreloaded",
     "import sys, dataclasses, decimal, json, typing\n@dataclasses.dataclass\nclass P: x: 'typing.List[int]'\n"
     "print(json.dumps(dataclasses.asdict(P([1]))), typing.get_type_hints(P), decimal.Decimal(1) / 8, 'csv' in "
     "sys.modules)",
     "0.125 False"},
    {"LookingForAPreload",
     "import importlib.util\nprint(type(importlib.util.find_spec('numpy').loader))\n"
     "import numpy.linalg; print(type(numpy.__spec__.loader), numpy.linalg.__name__)",
     "SourceFileLoader"},
    {"AskingEachFinder", "import sys; print(any([f.find_spec('numpy', None) for f in sys.meta_path]))\nimport numpy",
     "out:True"},
    {"MocksSeeOnlyTheJobsCalls", R"(
from unittest.mock import patch
with patch("os.listdir") as listdir, patch("os.path.exists") as exists: import decimal
print(listdir.call_count, exists.call_count)
import pandas
)",
     "out:0 0"},
    {"SettingsAheadOfAnImport",
     "import os; os.environ['MPLBACKEND'] = 'svg'\nimport matplotlib; print(matplotlib.get_backend())", "out:svg"},
    {"OwnMatplotlibrc",
     "import matplotlib; print(matplotlib.rcParams['font.size'])",
     "out:7.0",
     {{"matplotlibrc", "font.size: 7"}}},
};

class Parity : public testing::TestWithParam<Program> {};

TEST_P(Parity, AWarmJobEndsAsAColdOneDoes) {
  const Job job{.language = "python",
                .code = GetParam().code,
                .stdin_text = "first\nsecond",
                .files = GetParam().files,
                .limits = {.wall_ms = 60'000},
                .environment = {{"OWN", "a=b"}}};
  const std::string cold = account_of(run_on(cold_backend(), job));
  EXPECT_THAT(cold, HasSubstr(GetParam().expected));
  EXPECT_EQ(account_of(run_on(warm_backend(), job)), cold);
}

INSTANTIATE_TEST_SUITE_P(Programs, Parity, testing::ValuesIn(kPrograms),
                         [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace glovebox::executor
