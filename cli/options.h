// Declaring commands and their options without CLI11's headers, which take half a minute to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace glovebox::cli {

struct Invocation;
using Action = std::function<int(const Invocation&)>;

class Option {
 public:
  explicit Option(CLI::Option* option) : option_(option) {}

  Option required() const;
  Option within(std::int64_t least, std::int64_t most) const;
  Option one_of(const std::vector<std::string>& names) const;  // in any letter case
  Option excludes(Option other) const;

 private:
  CLI::Option* option_;
};

// A variable must live until the command has run, so let the action hold a shared pointer to the variables.
class Command {
 public:
  Command(CLI::App& app, Action& chosen) : app_(&app), chosen_(&chosen) {}

  [[nodiscard]] Command group(const char* name, const char* help) const;
  Command add(const char* name, const char* help, const std::string& example, Action action) const;

  Option option(const char* name, std::string& value, const char* help) const;
  Option option(const char* name, std::int64_t& value, const char* help) const;
  Option option(const char* name, std::optional<std::int64_t>& value, const char* help) const;
  Option option(const char* name, std::vector<std::string>& values, const char* help) const;  // may be repeated
  Option flag(const char* name, bool& value, const char* help) const;

 private:
  CLI::App* app_;
  Action* chosen_;
};

// Each adds commands to the group that it is given.
void add_audit_commands(Command audit);
void add_export_commands(Command audit);
void add_proof_commands(Command audit);
void add_lifecycle_commands(Command audit);
void add_approval_commands(Command approvals);
void add_key_commands(Command keys);
void add_agent_key_commands(Command keys);
void add_cancel_command(Command root);
void add_gateway_command(Command root);
void add_mcp_command(Command root);
void add_provision_command(Command root);

}  // namespace glovebox::cli
