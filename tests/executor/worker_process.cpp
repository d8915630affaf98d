#include "tests/executor/worker_process.h"

#include <grp.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "executor/confine/system.h"
#include "executor/oci/oci_backend.h"
#include "tests/executor/harness.h"

namespace glovebox::executor {
namespace {

constexpr const char* kWorkerArgument = "--test-worker";

void await_byte(int fd) {
  std::array<char, 1> byte{};
  if (read_some(fd, byte) == 0) throw Failure("the other process has gone");
}

std::string run_one_job(const char* code, const std::string& oci_backend) {
  try {
    const auto backend = oci_backend.empty()
                             ? make_test_backend()
                             : make_oci_backend(or_throw(load_oci_settings({})).at(oci_backend), stock_options(), {});
    const Ran ran =
        run_on(*backend, {.language = "bash", .code = code, .limits = {.wall_ms = 60'000, .memory_mb = 64}});
    std::string account = fmt::format("{}\n{}", name_of(ran.status), ran.out);
    for (const OutputFile& file : ran.files) account += fmt::format("{}={}", file.path, file.content);
    return account;
  } catch (const Failure& failure) {
    return failure.what();
  }
}

}  // namespace

WorkerProcess::WorkerProcess(const std::string& code, std::optional<uid_t> user, const std::string& oci_backend) {
  std::array<int, 2> ends{};
  must(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "make a socket pair");
  channel_.reset(ends[0]);
  Fd far_end(ends[1]);
  const std::string uid = std::to_string(user.value_or(::geteuid()));
  pid_ = must(::fork(), "fork");
  if (pid_ == 0) {
    ::dup2(far_end.get(), STDIN_FILENO);
    ::execl("/proc/self/exe", "worker", kWorkerArgument, uid.c_str(), code.c_str(), oci_backend.c_str(), nullptr);
    ::_exit(1);
  }
  far_end.reset();
  await_byte(channel_.get());
}

WorkerProcess::~WorkerProcess() {
  ::kill(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

void WorkerProcess::begin() { write_all(channel_.get(), "!"); }

std::string WorkerProcess::account() {
  std::string text;
  std::array<char, 4096> buffer{};
  while (const std::size_t count = read_some(channel_.get(), buffer)) text.append(buffer.data(), count);
  return text;
}

std::optional<int> run_worker_if_asked(int argc, char** argv) {
  if (argc != 5 || std::string_view(argv[1]) != kWorkerArgument) return std::nullopt;
  const auto uid = static_cast<uid_t>(std::stoul(argv[2]));
  if (uid != ::geteuid() && (::setgroups(0, nullptr) != 0 || ::setgid(uid) != 0 || ::setuid(uid) != 0)) return 1;
  write_all(STDIN_FILENO, "!");
  await_byte(STDIN_FILENO);
  write_all(STDIN_FILENO, run_one_job(argv[3], argv[4]));
  return 0;
}

}  // namespace glovebox::executor
