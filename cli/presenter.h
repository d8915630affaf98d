#pragma once

#include <string_view>

#include "cli/job_input.h"
#include "cli/out_folder.h"

namespace glovebox::cli {

// Prints the results of `run` and `submit --wait`, and works out the exit code.
class Presenter {
 public:
  Presenter(const JobArguments& arguments, bool json, FileService& files);

  // One line of JSON, or for a single job, its output as if it had run here. With --out, saves its files first.
  void result(std::string_view document);
  // `place` names the input that got none.
  void no_result(std::string_view place, std::string_view why);

  [[nodiscard]] int exit_code() const { return failed_ ? 1 : 0; }

 private:
  void save_files(const Json& result);

  std::optional<OutFolder> out_;
  bool many_;
  bool json_;
  bool failed_ = false;
};

}  // namespace glovebox::cli
