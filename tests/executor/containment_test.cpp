// What a job cannot see or do.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <csignal>

#include "core/files.h"
#include "tests/executor/harness.h"

namespace glovebox::executor {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// The name of the error that a system call gives, or "allowed".
std::string answer_to(long number, std::string_view arguments) {
  return output_of(python(fmt::format(R"(
import ctypes, errno
result = ctypes.CDLL(None, use_errno=True).syscall(*map(ctypes.c_long, [{}, {}]))
print(errno.errorcode[ctypes.get_errno()] if result < 0 else "allowed", end="")
)",
                                      number, arguments)));
}

TEST(Containment, TheSuiteStartsJobsTheWayItClaims) {
  EXPECT_EQ(output_of(python(fmt::format("print(int{})", kIsWarm))), testing_warm_starts() ? "1\n" : "0\n");
}

TEST(Containment, EveryNamespaceIsNew) {
  for (const std::string kind : {"user", "mnt", "pid", "net", "ipc", "uts", "cgroup"}) {
    const std::string link = "/proc/self/ns/" + kind;
    const std::string inside = output_of(bash("readlink -n " + link));
    EXPECT_THAT(inside, HasSubstr(kind));
    EXPECT_NE(inside, std::filesystem::read_symlink(link));
  }
  EXPECT_EQ(output_of(bash("cut -d: -f3 /proc/self/cgroup | sort -u")), "/\n");
}

TEST(Containment, HostFilesAreHidden) {
  const TemporaryFolder host;
  const std::string marker = host.write("marker", "secret");
  const Ran ran = bash(fmt::format("cat {0} /..{0} /proc/1/root{0} /proc/self/root{0}", marker));
  EXPECT_EQ(ran.status, Status::kFailed);
  EXPECT_EQ(ran.out, "");
  EXPECT_EQ(output_of(bash("for p in /usr/{local,src} /etc/{shadow,machine-id,resolv.conf} /root /run /sys; do\n"
                           "  [ ! -e $p ] || echo $p\ndone; ls /home; cat /proc/cmdline")),
            "sandbox\n");
}

TEST(Containment, OnlyTheJobsOwnFoldersAreWritable) {
  EXPECT_EQ(output_of(bash("awk '$6 !~ /^ro/ { print $5 }' /proc/self/mountinfo | sort -u")),
            "/dev/shm\n/home/sandbox\n/sandbox\n/tmp\n");
  EXPECT_THAT(bash("touch /new").err, HasSubstr("Read-only file system"));
}

TEST(Containment, AListenerOnTheHostCannotBeReached) {
  const LoopbackListener listener;
  EXPECT_THAT(bash(fmt::format("echo > /dev/tcp/127.0.0.1/{}", listener.port())).err, HasSubstr("refused"));
  EXPECT_FALSE(listener.was_reached());
}

TEST(Containment, ThereIsNoRouteAndNoNameServer) {
  EXPECT_EQ(output_of(bash("tail -n +2 /proc/net/route; grep hosts /etc/nsswitch.conf")), "hosts: files\n");
}

TEST(Containment, TheEnvironmentIsTheRuntimesAndTheJobsAlone) {
  ::setenv("WORKER_SECRET", "hunter2", 1);
  const std::string seen =
      output_of(run({.language = "bash", .code = "env", .environment = {{"GRANTED", "a=b"}, {"TZ", "CET"}}}));
  EXPECT_THAT(seen, Not(HasSubstr("hunter2")));
  EXPECT_THAT(seen, HasSubstr("GRANTED=a=b\n"));
  EXPECT_THAT(seen, HasSubstr("TZ=CET\n"));
  EXPECT_THAT(output_of(bash("env")), Not(HasSubstr("GRANTED")));
  EXPECT_EQ(run({.language = "bash", .environment = {{"CUT", std::string("a\0b", 3)}}}).status, Status::kError);
}

TEST(Containment, NoDescriptorLeaksIn) {
  const Fd inheritable(::open("/dev/null", O_RDONLY));
  // The last is the listing's own.
  EXPECT_EQ(output_of(python("import os; print(*sorted(os.listdir('/proc/self/fd')))")), "0 1 2 3\n");
}

TEST(Containment, TheJobHasNoPrivileges) {
  const std::string status = output_of(python("print(open('/proc/self/status').read())"));
  for (const std::string set : {"Inh", "Prm", "Eff", "Bnd", "Amb"}) {
    EXPECT_THAT(status, HasSubstr("Cap" + set + ":\t0000000000000000\n"));
  }
  EXPECT_THAT(status, HasSubstr("NoNewPrivs:\t1\n"));
  EXPECT_THAT(status, HasSubstr("Seccomp:\t2\n"));
  EXPECT_THAT(status, HasSubstr("SigBlk:\t0000000000000000\n"));
}

TEST(Containment, OnTheHostTheJobIsNeverRoot) {
  const std::string word = unique_word();
  const std::string code = fmt::format("exec -a {} bash -c 'echo up; sleep 30; :'", word);
  std::string status;
  run({.language = "bash", .code = code}, [&](std::string_view) {
    const std::vector<pid_t> pids = processes_named(word);
    status = or_throw(read_file(fmt::format("/proc/{}/status", pids.at(0))));
    ::kill(pids.at(0), SIGKILL);
  });
  const uid_t expected = ::geteuid() == 0 ? Options().job_uid : ::geteuid();
  EXPECT_THAT(status, HasSubstr(fmt::format("Uid:\t{0}\t{0}\t{0}\t{0}\n", expected)));
  EXPECT_THAT(status, Not(ContainsRegex("(Gid|Groups):\t0")));
}

TEST(Containment, AJobCannotSeeOrSignalAnotherThatRunsBesideIt) {
  const std::string word = unique_word();
  const std::string code = fmt::format(
      "touch /tmp/a /dev/shm/a ~/a a; exec -a {} bash -c 'trap \"exit 0\" USR1; echo up; sleep 30 & wait'", word);
  std::string seen;
  const Ran first = run({.language = "bash", .code = code}, [&](std::string_view) {
    seen = bash("echo /proc/[0-9]*; find /tmp /dev/shm ~/* . -type f; kill -TERM 0").out;
    ::kill(processes_named(word).at(0), SIGUSR1);
  });
  EXPECT_EQ(seen, "/proc/2\n./main.sh\n");
  EXPECT_EQ(first.status, Status::kOk) << first.reason;
}

// The arguments are ones that the kernel itself would refuse with another error.
TEST(Containment, DangerousSystemCallsAreDenied) {
  for (const long number : {SYS_unshare, SYS_setns, SYS_mount, SYS_ptrace, SYS_bpf, SYS_keyctl, SYS_io_uring_setup,
                            SYS_perf_event_open, SYS_userfaultfd, SYS_process_vm_readv}) {
    EXPECT_EQ(answer_to(number, "-1, -1, -1, -1, -1, -1"), "EPERM") << number;
  }
  EXPECT_EQ(answer_to(SYS_clone, std::to_string(CLONE_NEWUSER | CLONE_FS)), "EPERM");
  EXPECT_EQ(answer_to(SYS_clone3, "0, 0"), "ENOSYS");
}

TEST(Containment, OnlyOrdinarySocketFamiliesOpen) {
  EXPECT_EQ(answer_to(SYS_socket, fmt::format("{}, 1, 0", AF_UNIX)), "allowed");
  EXPECT_EQ(answer_to(SYS_socket, fmt::format("{}, 1, 0", AF_VSOCK)), "EAFNOSUPPORT");
  EXPECT_EQ(answer_to(SYS_socket, fmt::format("{} + 2**32, 1, 0", AF_VSOCK)), "EAFNOSUPPORT");
  EXPECT_EQ(answer_to(SYS_socket, fmt::format("{}, 3, 0", AF_PACKET)), "EAFNOSUPPORT");
  EXPECT_EQ(answer_to(SYS_socket, fmt::format("{}, 3, 12", AF_NETLINK)), "EAFNOSUPPORT");
}

#ifdef __x86_64__
TEST(Containment, ASystemCallOfAnotherArchitectureEndsTheJob) {
  const Ran ran = python(fmt::format("import ctypes; ctypes.CDLL(None).syscall({})", __X32_SYSCALL_BIT | SYS_getpid));
  EXPECT_EQ(ran.signal, SIGSYS);
  EXPECT_THAT(ran.reason, HasSubstr("native system calls"));
}
#endif

TEST(Containment, TheCoreLimitThatStopsPipedDumpsCannotBeChanged) {
  const Ran ran = python(R"(
import os, resource
before = resource.getrlimit(resource.RLIMIT_CORE)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
print(*before, *resource.getrlimit(resource.RLIMIT_CORE))
os.abort()
)");
  rlimit own{};
  ASSERT_EQ(::getrlimit(RLIMIT_CORE, &own), 0);
  EXPECT_EQ(ran.out, own.rlim_max == 0 ? "0 0 0 0\n" : "1 1 1 1\n");
  EXPECT_EQ(ran.signal, SIGABRT);
  EXPECT_TRUE(ran.files.empty());
}

}  // namespace
}  // namespace glovebox::executor
