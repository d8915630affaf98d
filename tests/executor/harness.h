// Runs small real programs in real sandboxes, and looks at the host from outside.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>

#include "core/fd.h"
#include "executor/namespace_backend.h"

namespace glovebox::executor {

struct Ran : Outcome {
  std::string out;
  std::string err;
};

// Hears stdout as it comes, while the job is still running.
using Listener = std::function<void(std::string_view)>;

// The suites run twice. With GLOVEBOX_TEST_START=cold no job is forked from a template. Otherwise even the Bash jobs
// of a test backend are, by way of a Python job that execs the shell.
bool testing_warm_starts();
Options stock_options();
std::unique_ptr<Backend> make_test_backend();
Backend& stock_backend();

Ran run_on(Backend& backend, const Job& job, const Listener& listener = {});
Ran run(const Job& job, const Listener& listener = {});
Ran python(std::string_view code, const Limits& limits = {});
Ran bash(std::string_view code, const Limits& limits = {});

// The stock runtimes, started one way whatever the suite's.
Backend& cold_backend();
Backend& warm_backend();

// A Python expression that is true in a job forked from a template.
inline constexpr std::string_view kIsWarm = "('memfd:native' in open('/proc/self/maps').read())";

pid_t parent_of(pid_t pid);

// The job's stdout. Fails the test unless the job was `ok`.
std::string output_of(const Ran& ran);

// Waits, for a long time at most, until the condition holds.
bool eventually(const std::function<bool()>& condition);

// A word that no other process on the host has in its command line.
std::string unique_word();
std::vector<pid_t> processes_named(const std::string& word);

// The cgroups of a worker's launchers, beside those of this process.
std::vector<std::filesystem::path> cgroups_of_worker(pid_t worker);

// Listens on a free port of the host's loopback.
class LoopbackListener {
 public:
  LoopbackListener();
  [[nodiscard]] int port() const { return port_; }
  [[nodiscard]] bool was_reached() const;

 private:
  Fd socket_;
  int port_ = 0;
};

class TemporaryFolder {
 public:
  // Not under /tmp, which a sandbox would hide even if it showed the rest of the host.
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::string write(const std::string& name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

}  // namespace glovebox::executor
