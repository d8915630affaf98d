// The private PostgreSQL, Kafka and worker of one home folder.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/fd.h"

namespace glovebox::cli::local {

struct Endpoints {
  std::string brokers;             // empty until Kafka has been started once
  std::string database_url;        // the role `glovebox_worker`, which owns nothing
  std::string admin_database_url;  // a superuser, in the same database
};

// Where a home's services listen, or listened last; nothing if it never had any. Starts and creates nothing.
std::optional<Endpoints> read_endpoints(const std::filesystem::path& home);

struct ServiceState {
  std::string name;  // postgres, kafka or worker
  std::optional<int> pid;
  std::filesystem::path log;
};

// Holds the home's lock while it lives, so two commands take turns. Services outlive it and this process. Every
// method is safe to repeat, and throws Failure with the cause and the remedy.
class Stack {
 public:
  using Progress = std::function<void(std::string_view)>;

  Stack(std::filesystem::path home, std::filesystem::path cache, Progress progress);

  // Each returns once its service answers.
  void start_database();
  void start_broker();

  // Runs this program with `arguments` and the extra `environment` (NAME=value), and returns once it has created the
  // file named by `worker_ready_file`. A running worker is kept, unless it was started with anything different.
  void start_worker(const std::vector<std::string>& arguments, const std::vector<std::string>& environment);
  [[nodiscard]] std::filesystem::path worker_ready_file() const;

  // Stops the worker, Kafka and PostgreSQL, in that order, and keeps their data.
  void stop();

  [[nodiscard]] Endpoints endpoints() const;
  [[nodiscard]] std::vector<ServiceState> services() const;

 private:
  std::filesystem::path home_;
  std::filesystem::path cache_;
  Progress progress_;
  Fd lock_;
};

}  // namespace glovebox::cli::local
