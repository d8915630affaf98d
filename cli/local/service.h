// The life of a service: find it, start it, wait for it, stop it.
#pragma once

#include <chrono>
#include <csignal>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "cli/local/command.h"
#include "cli/local/process.h"
#include "cli/local/stack.h"
#include "cli/local/state.h"

namespace glovebox::cli::local {

// A home whose lock is held.
struct Home {
  std::filesystem::path folder;
  std::filesystem::path cache;
  Stack::Progress progress;
  State state{folder};
};

class Service {
 public:
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  virtual ~Service() = default;

  // Returns once the service answers, whether or not it was running.
  void start();
  void stop();
  [[nodiscard]] ServiceState describe();

 protected:
  struct Traits {
    std::string_view name;   // of its log, and in the state
    std::string_view title;  // in a sentence
    int stop_signal = SIGTERM;
  };

  Service(Home& home, Traits traits) : home_(home), traits_(traits) {}

  [[nodiscard]] Home& home() const { return home_; }
  [[nodiscard]] std::filesystem::path log() const;
  void remember(const Process& process);

  // The running process, if there is one.
  virtual std::optional<Process> find();

 private:
  // Puts the service's files in order, and says how to run it. Called only while it is not running.
  virtual Command prepare() = 0;
  virtual bool answers() = 0;

  // Whether the log of a failed start shows a cause that another try can get past.
  [[nodiscard]] virtual bool may_pass(std::string_view /*log*/) const { return false; }

  // True once it answers, and false if it ends first.
  bool await(const Process& process, const Log& output);

  Home& home_;
  Traits traits_;
};

}  // namespace glovebox::cli::local
