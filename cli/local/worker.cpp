#include "cli/local/worker.h"

#include <sys/stat.h>
#include <unistd.h>

#include <map>

#include "cli/local/host.h"
#include "core/crypto.h"
#include "core/encoding.h"
#include "core/error.h"

namespace glovebox::cli::local {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kRecipeKey = "worker.recipe";

using Variables = std::map<std::string, std::string>;  // NAME to NAME=value

void add(Variables& variables, const std::vector<std::string>& more) {
  for (const std::string& variable : more) variables[variable.substr(0, variable.find('='))] = variable;
}

// Changes whenever the program is rebuilt.
std::string build_of(const fs::path& program) {
  struct stat status{};
  if (::stat(program.c_str(), &status) != 0) throw_errno(fmt::format("cannot read {}", program.string()));
  return fmt::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

}  // namespace

Worker::Worker(Home& home) : Service(home, {.name = "worker", .title = "the worker"}) {}

fs::path Worker::ready_file(const fs::path& home) { return home / "worker.ready"; }

void Worker::start_with(const std::vector<std::string>& arguments, const std::vector<std::string>& environment) {
  const fs::path program = fs::read_symlink("/proc/self/exe");
  command_ = {.arguments = {program}, .folder = home().folder};
  command_.arguments.insert(command_.arguments.end(), arguments.begin(), arguments.end());

  Variables given;
  add(given, {"GLOVEBOX_HOME=" + home().folder.string()});
  add(given, environment);
  Variables variables;
  add(variables, inherited_environment());
  // `local env` puts the superuser's address in the caller's shell, and the worker has no use for it.
  variables.erase("GLOVEBOX_ADMIN_DATABASE_URL");
  for (const auto& [name, variable] : given) variables[name] = variable;

  // Other variables differ from shell to shell, and are no reason to interrupt a worker.
  std::string recipe = build_of(program);
  for (const std::string& argument : command_.arguments) recipe += '\0' + argument;
  for (const auto& [name, variable] : variables) {
    command_.environment.push_back(variable);
    if (name.starts_with("GLOVEBOX_") || given.contains(name)) recipe += '\0' + variable;
  }

  if (const std::string digest = to_hex(sha256({recipe})); home().state.get(kRecipeKey) != digest) {
    stop();
    home().state.set(kRecipeKey, digest);
  }
  start();
}

Command Worker::prepare() {
  const fs::path ready = ready_file(home().folder);
  if (::unlink(ready.c_str()) != 0 && errno != ENOENT) throw_errno(fmt::format("cannot remove {}", ready.string()));
  return command_;
}

bool Worker::answers() { return is_present(ready_file(home().folder)); }

}  // namespace glovebox::cli::local
