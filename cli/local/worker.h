#pragma once

#include <vector>

#include "cli/local/service.h"

namespace glovebox::cli::local {

// This same program, running in the background.
class Worker : public Service {
 public:
  explicit Worker(Home& home);

  static std::filesystem::path ready_file(const std::filesystem::path& home);

  // Starts it, in place of one that runs another build, or has other arguments or settings.
  void start_with(const std::vector<std::string>& arguments, const std::vector<std::string>& environment);

 private:
  Command prepare() override;
  bool answers() override;

  Command command_;
};

}  // namespace glovebox::cli::local
