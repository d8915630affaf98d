#pragma once

#include <string_view>

#include "cli/job_input.h"

namespace glovebox::cli {

// Prints the results of `run` and `submit --wait`, and works out the exit code.
class Presenter {
 public:
  Presenter(const JobArguments& arguments, bool json) : many_(!arguments.requests.empty()), json_(json) {}

  // One line of JSON, or for a single job, its output as if it had run here.
  void result(std::string_view document);
  // `place` names the input that got none.
  void no_result(std::string_view place, std::string_view why);

  [[nodiscard]] int exit_code() const { return failed_ ? 1 : 0; }

 private:
  bool many_;
  bool json_;
  bool failed_ = false;
};

}  // namespace glovebox::cli
