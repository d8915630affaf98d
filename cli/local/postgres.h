#pragma once

#include "cli/local/service.h"

namespace glovebox::cli::local {

// The private cluster, in HOME/postgres.
class Postgres : public Service {
 public:
  explicit Postgres(Home& home);

  // Both are empty until the cluster has been started once.
  static std::string worker_url(const State& state);
  static std::string admin_url(const State& state);

 private:
  std::optional<Process> find() override;
  Command prepare() override;
  bool answers() override;
  [[nodiscard]] bool may_pass(std::string_view log) const override;

  void create_cluster(const std::filesystem::path& draft);
  void set_passwords(const std::filesystem::path& cluster);
  void run_sql(const std::filesystem::path& cluster, std::string statements) const;
  [[nodiscard]] Command command_in(const std::filesystem::path& cluster, std::vector<std::string> arguments) const;

  std::filesystem::path data_;
};

}  // namespace glovebox::cli::local
