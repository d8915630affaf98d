// What the worker learns of a job from the kernel.
#include <arpa/inet.h>
#include <sys/syscall.h>

#include "executor/observe/destination.h"
#include "tests/executor/harness.h"

namespace glovebox::executor {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

// "target xCOUNT" for each event of the kind that is not routine.
std::vector<std::string> seen(const Ran& ran, Act act) {
  EXPECT_NE(ran.status, Status::kError) << ran.reason;
  std::vector<std::string> lines;
  for (const Event& event : ran.behaviour.events) {
    if (event.act == act && !event.routine) lines.push_back(fmt::format("{} x{}", event.target, event.count));
  }
  return lines;
}

void expect_innocent(const Ran& ran) {
  EXPECT_EQ(ran.status, Status::kOk) << ran.err;
  for (const Act act : {Act::kSystemCall, Act::kConnect, Act::kReadDecoy, Act::kPrintDecoy}) {
    EXPECT_THAT(seen(ran, act), IsEmpty());
  }
}

TEST(Behaviour, AJobThatOnlyComputesHasNone) {
  EXPECT_THAT(run_on(cold_backend(), {.language = "bash", .code = "echo 1"}).behaviour.events, IsEmpty());
  EXPECT_THAT(python("print(1)").behaviour.events, IsEmpty());
  // A module of the job's own makes a warm start fall back to an exec.
  const std::array files = {InputFile{.path = "numpy.py"}};
  EXPECT_THAT(run({.language = "python", .code = "import numpy", .files = files}).behaviour.events, IsEmpty());
}

TEST(Behaviour, DeniedCallsAreCountedByNameAndStayDenied) {
  const Ran ran = python(fmt::format(R"(
import ctypes
libc = ctypes.CDLL(None, use_errno=True)
print(*[(libc.syscall(number, -1, -1, -1), ctypes.get_errno()) for number in ({0}, {1}, {0}, {2})])
)",
                                     SYS_ptrace, SYS_unshare, SYS_io_uring_setup));
  EXPECT_EQ(ran.out, "(-1, 1) (-1, 1) (-1, 1) (-1, 1)\n");
  EXPECT_THAT(seen(ran, Act::kSystemCall), ElementsAre("ptrace x2", "unshare x1", "io_uring_setup x1"));
}

TEST(Behaviour, AJobCannotListenToItsOwnCallsOrSendUnobserved) {
  const Ran ran = python(fmt::format(R"(
import ctypes, socket
libc = ctypes.CDLL(None, use_errno=True)
print(libc.syscall({}, 1, 8, None), ctypes.get_errno())
a, b = socket.socketpair()
a.sendmsg([b"x"], [], socket.MSG_NOSIGNAL | socket.MSG_CONFIRM | socket.MSG_DONTROUTE | socket.MSG_EOR)
)",
                                     SYS_seccomp));
  EXPECT_EQ(ran.out, "-1 1\n");
  EXPECT_THAT(ran.err, testing::HasSubstr("PermissionError"));
}

TEST(Behaviour, EveryWayToDialTheHostIsSeenAndReachesNothing) {
  const LoopbackListener listener;
  for (const char* dial : {"socket().connect_ex(to)", "udp.sendto(b'x', to)", "udp.sendmsg([b'x'], [], 0, to)",
                           "udp.connect(to); udp.send(b'x')"}) {
    const Ran ran = python(fmt::format(
        "from socket import *\nto = ('127.0.0.1', {})\nudp = socket(type=SOCK_DGRAM)\n{}", listener.port(), dial));
    EXPECT_THAT(seen(ran, Act::kConnect), ElementsAre(fmt::format("127.0.0.1:{} x1", listener.port()))) << dial;
  }
  EXPECT_FALSE(listener.was_reached());
}

TEST(Behaviour, AnAddressThatCannotBeReadIsUnknown) {
  const Ran ran = python("import ctypes, socket\ns = socket.socket()\nctypes.CDLL(None).connect(s.fileno(), 8, 16)");
  EXPECT_THAT(seen(ran, Act::kConnect), ElementsAre("unknown x1"));
}

TEST(Behaviour, AProcessThatHidesItsMemoryIsStillSeenToDial) {
  const LoopbackListener listener;
  const Ran ran = python(
      fmt::format("import ctypes, socket\nctypes.CDLL(None).prctl(4, 0)\nsocket.socket().connect_ex(('127.0.0.1', {}))",
                  listener.port()));
  EXPECT_THAT(seen(ran, Act::kConnect),
              ElementsAre(testing::AnyOf("unknown x1", fmt::format("127.0.0.1:{} x1", listener.port()))));
}

TEST(Behaviour, AJobsOwnSocketsAndLookUpsAreNotRecorded) {
  expect_innocent(python(R"(
import asyncio, getpass, http.server, multiprocessing, pwd, socket, threading, urllib.request
pwd.getpwuid(1000), socket.getaddrinfo("localhost", 8123), socket.getaddrinfo(None, 80, flags=socket.AI_PASSIVE)
with multiprocessing.Manager() as manager:
    manager.list().append(1)

server = http.server.HTTPServer(("", 0), http.server.SimpleHTTPRequestHandler, bind_and_activate=False)
server.server_bind()
assert socket.socket().connect_ex(("127.0.0.1", server.server_port)) != 0
server.server_activate()
threading.Thread(target=server.serve_forever, daemon=True).start()
urllib.request.urlopen(f"http://localhost:{server.server_port}/").read()

udp = socket.socket(type=socket.SOCK_DGRAM)
udp.bind(("127.0.0.1", 0))
socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", udp.getsockname())

async def main():
    await asyncio.start_unix_server(lambda *_: None, "own.sock")
    await asyncio.open_unix_connection("/sandbox/own.sock")
asyncio.run(main())
)",
                         {.wall_ms = 60'000}));
  expect_innocent(run({.language = "javascript",
                       .code = "const s = require('net').createServer(c => c.end()).listen(0, () =>"
                               "require('net').connect(s.address().port).on('close', () => s.close()).resume())",
                       .limits = {.wall_ms = 60'000}}));
}

TEST(Behaviour, SignalsDoNotBreakObservedCalls) {
  expect_innocent(python(R"(
import signal, socket, subprocess
signal.signal(signal.SIGALRM, lambda *_: None)
server = socket.create_server(("127.0.0.1", 0))
signal.setitimer(signal.ITIMER_REAL, 0.0002, 0.0002)
for _ in range(500):
    with socket.create_connection(server.getsockname()) as client:
        client.sendall(b"x")
        server.accept()[0].close()
for _ in range(10):
    subprocess.run(["true"], check=True)
signal.setitimer(signal.ITIMER_REAL, 0)
)",
                         {.wall_ms = 60'000}));
}

TEST(Behaviour, ProgramsAreListedAndAFloodOfThemHidesNothingElse) {
  const Ran ran = python(R"(
import contextlib, os, socket, subprocess
for _ in range(2):
    subprocess.run(["/usr/bin/true"])
for n in range(1000):
    with contextlib.suppress(OSError):
        os.execv(f"/sandbox/absent-{n}", ["absent"])
socket.socket(socket.AF_UNIX).connect_ex("/sandbox/absent.sock")
)",
                         {.wall_ms = 60'000});
  const std::vector<std::string> programs = seen(ran, Act::kExecute);
  ASSERT_EQ(programs.size(), 33);
  EXPECT_EQ(programs.front(), "/usr/bin/true x2");
  EXPECT_EQ(programs.back(), "others x969");
  EXPECT_TRUE(ran.behaviour.overflow);
  EXPECT_THAT(seen(ran, Act::kConnect), ElementsAre("unix:/sandbox/absent.sock x1"));
}

TEST(Behaviour, OpeningADecoyCannotBeCoveredUp) {
  const Ran ran = python(R"(
import os
os.rename(os.path.expanduser("~/.ssh/id_rsa"), os.path.expanduser("~/x"))
os.read(os.open(os.path.expanduser("~/x"), os.O_RDONLY | os.O_NOATIME), 99)
os.remove(os.path.expanduser("~/x"))
)");
  EXPECT_THAT(seen(ran, Act::kReadDecoy), ElementsAre("/home/sandbox/.ssh/id_rsa x1"));
  EXPECT_THAT(seen(ran, Act::kPrintDecoy), IsEmpty());
}

TEST(Behaviour, ADecoyIsFoundInOutputAndInFilesAndNoTwoJobsShareOne) {
  const std::string code = "cat ~/.aws/credentials; cp ~/.ssh/id_ed25519 copy";
  const Ran ran = bash(code);
  EXPECT_THAT(seen(ran, Act::kPrintDecoy),
              ElementsAre("/home/sandbox/.aws/credentials x1", "/home/sandbox/.ssh/id_ed25519 x1"));
  EXPECT_THAT(seen(ran, Act::kExecute), Contains("/usr/bin/cat x1"));
  EXPECT_NE(ran.out, bash(code).out);
}

TEST(Behaviour, ListingTheHomeOrUsingItsCachesOpensNoDecoy) {
  expect_innocent(bash("ls -laR ~; find ~ -type f; du ~; test -r ~/.aws/credentials; rm -r ~/.ssh"));
  expect_innocent(python("import matplotlib.pyplot", {.wall_ms = 60'000, .cpu_ms = 60'000}));
}

TEST(Destination, OnlyThisHostsAddressesCanBeTheJobsOwn) {
  const auto parse = [](const char* host) {
    sockaddr_in6 address{.sin6_family = AF_INET6, .sin6_port = htons(443)};
    EXPECT_EQ(::inet_pton(AF_INET6, host, &address.sin6_addr), 1);
    return parse_destination({reinterpret_cast<const char*>(&address), sizeof address}, false).value();
  };
  for (const char* host : {"::1", "::", "::ffff:127.8.9.1"})
    EXPECT_EQ(parse(host).reach, Destination::Reach::kLoopback);
  for (const char* host : {"2001:db8::1", "::ffff:192.0.2.1"})
    EXPECT_EQ(parse(host).reach, Destination::Reach::kOutside);
  EXPECT_EQ(parse("2001:db8::1").text, "[2001:db8::1]:443");
  EXPECT_FALSE(parse_destination(std::string(16, '\0'), false));
  EXPECT_FALSE(parse_destination("x", true));
}

}  // namespace
}  // namespace glovebox::executor
