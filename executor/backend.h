// The boundary between the pipeline and whatever confines a job.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/door.h"
#include "core/outcome.h"
#include "core/request.h"

namespace glovebox::executor {

// Borrows its text from the caller for the length of the run.
struct Job {
  std::string_view language;
  std::string_view code;
  std::string_view stdin_text;
  std::span<const InputFile> files;
  Limits limits;
  std::map<std::string, std::string> environment;  // added to the runtime's own
  std::function<bool()> is_called_off;  // asked many times a second; once it is true, the job ends as `cancelled`

  std::span<const InputFile> home;  // for its home folder

  // If set, what its folder starts with, beneath the code and the input files, and how much may be kept of it.
  const Tree* workspace = nullptr;
  std::int64_t workspace_mb = 0;

  // If set, the sandbox has a door, which is handed over before the job starts.
  std::function<void(std::unique_ptr<Door>)> on_door;
};

// Receives raw output as it is written, on the thread that called `run`.
class OutputSink {
 public:
  virtual ~OutputSink() = default;
  virtual void on_stdout(std::string_view bytes) = 0;
  virtual void on_stderr(std::string_view bytes) = 0;
};

// Runs each job in a sandbox that no job used before. Every method may be called from many threads at once.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::string_view name() const = 0;

  // The names of the controls in force, for the record.
  [[nodiscard]] virtual std::vector<std::string> controls() const = 0;

  // The digest of the image that is its root, or empty if that is made of the host's files.
  [[nodiscard]] virtual std::string image() const { return {}; }

  // Returns once nothing of the job is left. A sandbox that cannot be set up is an outcome (`error`), as is a job
  // whose input does not fit its limits; neither is an exception, and neither is written to the job's stderr.
  virtual Outcome run(const Job& job, OutputSink& output) = 0;
};

}  // namespace glovebox::executor
