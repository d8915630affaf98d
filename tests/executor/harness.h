// Runs small real programs in real sandboxes, and looks at the host from outside.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>

#include "executor/namespace_backend.h"

namespace glovebox::executor {

struct Ran : Outcome {
  std::string out;
  std::string err;
};

// Hears stdout as it comes, while the job is still running.
using Listener = std::function<void(std::string_view)>;

Options stock_options();
Backend& stock_backend();

Ran run_on(Backend& backend, const Job& job, const Listener& listener = {});
Ran run(const Job& job, const Listener& listener = {});
Ran python(std::string_view code, const Limits& limits = {});
Ran bash(std::string_view code, const Limits& limits = {});

// The job's stdout. Fails the test unless the job was `ok`.
std::string output_of(const Ran& ran);

// Waits, for a long time at most, until the condition holds.
bool eventually(const std::function<bool()>& condition);

// A word that no other process on the host has in its command line.
std::string unique_word();
std::vector<pid_t> processes_named(const std::string& word);

// The cgroups of a worker's launchers, beside those of this process.
std::vector<std::filesystem::path> cgroups_of_worker(pid_t worker);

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
