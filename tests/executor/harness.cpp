#include "tests/executor/harness.h"

#include <thread>

#include "core/crypto.h"
#include "core/encoding.h"
#include "core/files.h"
#include "executor/cgroup/delegation.h"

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

}  // namespace

Options stock_options() { return {.runtimes = or_throw(load_runtimes({}))}; }

Backend& stock_backend() {
  static const std::unique_ptr<Backend> kBackend = make_namespace_backend(stock_options());
  return *kBackend;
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
