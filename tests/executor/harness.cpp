#include "tests/executor/harness.h"

#include <arpa/inet.h>
#include <sys/socket.h>

#include <thread>

#include "core/crypto.h"
#include "core/encoding.h"
#include "core/files.h"
#include "executor/cgroup/delegation.h"
#include "executor/confine/system.h"

namespace glovebox::executor {
namespace {

namespace fs = std::filesystem;

class Capture final : public OutputSink {
 public:
  Capture(Ran& ran, const Listener& listener) : ran_(ran), listener_(listener) {}
  void on_stdout(std::string_view bytes) override {
    ran_.out += bytes;
    if (listener_) listener_(bytes);
  }
  void on_stderr(std::string_view bytes) override { ran_.err += bytes; }

 private:
  Ran& ran_;
  const Listener& listener_;
};

class BashByWayOfPython final : public Backend {
 public:
  explicit BashByWayOfPython(Options options) {
    const Runtime& python = options.runtimes.back();
    options.runtimes.front().command = python.command;
    options.runtimes.front().preloads = python.preloads;
    backend_ = make_namespace_backend(std::move(options));
  }
  [[nodiscard]] std::string_view name() const override { return backend_->name(); }
  [[nodiscard]] std::vector<std::string> controls() const override { return backend_->controls(); }

  Outcome run(const Job& job, OutputSink& output) override {
    if (job.language != "bash") return backend_->run(job, output);
    const std::string code = fmt::format(R"(
import os, _signal
with open("main.sh", "wb") as script:
    script.write(bytes.fromhex("{}"))
for ignored in _signal.SIGPIPE, _signal.SIGXFSZ:
    _signal.signal(ignored, _signal.SIG_DFL)
os.environ["STARTED_WARM"] = str{}
os.execv("/bin/bash", ["/bin/bash", "main.sh"])
)",
                                         to_hex(job.code), kIsWarm);
    Job wrapped = job;
    wrapped.code = code;
    return backend_->run(wrapped, output);
  }

 private:
  std::unique_ptr<Backend> backend_;
};

Options options_with(bool warm_starts) { return {.runtimes = or_throw(load_runtimes({})), .warm_starts = warm_starts}; }

}  // namespace

bool testing_warm_starts() {
  const char* start = std::getenv("GLOVEBOX_TEST_START");
  return start == nullptr || std::string_view(start) != "cold";
}

Options stock_options() { return options_with(testing_warm_starts()); }

std::unique_ptr<Backend> make_test_backend() {
  if (testing_warm_starts()) return std::make_unique<BashByWayOfPython>(stock_options());
  return make_namespace_backend(stock_options());
}

Backend& stock_backend() {
  static const std::unique_ptr<Backend> kBackend = make_test_backend();
  return *kBackend;
}

Backend& cold_backend() {
  static const std::unique_ptr<Backend> kBackend = make_namespace_backend(options_with(false));
  return *kBackend;
}

Backend& warm_backend() {
  static const std::unique_ptr<Backend> kBackend = make_namespace_backend(options_with(true));
  return *kBackend;
}

pid_t parent_of(pid_t pid) {
  const std::string status = or_throw(read_file(fmt::format("/proc/{}/status", pid)));
  return std::stoi(status.substr(status.find("PPid:") + 5));
}

Ran run_on(Backend& backend, const Job& job, const Listener& listener) {
  Ran ran;
  Capture capture(ran, listener);
  static_cast<Outcome&>(ran) = backend.run(job, capture);
  return ran;
}

Ran run(const Job& job, const Listener& listener) { return run_on(stock_backend(), job, listener); }

Ran python(std::string_view code, const Limits& limits) {
  return run({.language = "python", .code = code, .limits = limits});
}

Ran bash(std::string_view code, const Limits& limits) {
  return run({.language = "bash", .code = code, .limits = limits});
}

std::string output_of(const Ran& ran) {
  EXPECT_EQ(name_of(ran.status), "ok") << ran.reason << "\n" << ran.err;
  return ran.out;
}

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

std::string unique_word() { return "marker" + to_hex(random_bytes(8)); }

std::vector<pid_t> processes_named(const std::string& word) {
  std::vector<pid_t> found;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    if (read_file(entry.path() / "cmdline").value_or("").starts_with(word)) {
      found.push_back(std::stoi(entry.path().filename()));
    }
  }
  return found;
}

std::vector<fs::path> cgroups_of_worker(pid_t worker) {
  const std::string prefix = fmt::format("glovebox-jobs-{}-", worker);
  std::vector<fs::path> found;
  for (const Hierarchy& hierarchy : claim_cgroups(Controls::all()).hierarchies) {
    for (const auto& entry : fs::directory_iterator(hierarchy.folder)) {
      if (entry.path().filename().string().starts_with(prefix)) found.push_back(entry.path());
    }
  }
  return found;
}

LoopbackListener::LoopbackListener() : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  must(::bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), size), "bind");
  must(::listen(socket_.get(), 1), "listen");
  must(::getsockname(socket_.get(), reinterpret_cast<sockaddr*>(&address), &size), "find the port");
  port_ = ntohs(address.sin_port);
}

bool LoopbackListener::was_reached() const { return wait_readable(socket_.get(), {}); }

TemporaryFolder::TemporaryFolder() : path_("/var/tmp/glovebox-" + unique_word()) {
  fs::create_directory(path_);
  fs::permissions(path_, static_cast<fs::perms>(0755));
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TemporaryFolder::write(const std::string& name, std::string_view content) const {
  replace_file(path_ / name, content, 0644);
  return path_ / name;
}

}  // namespace glovebox::executor
