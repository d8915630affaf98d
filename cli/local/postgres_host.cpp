#include "cli/local/postgres_host.h"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>

#include "cli/local/host.h"
#include "core/files.h"

namespace glovebox::cli::local {
namespace {

namespace fs = std::filesystem;

constexpr const char* kTest = "/usr/bin/test";

bool holds_server(const fs::path& folder) { return is_present(folder / "postgres") && is_present(folder / "initdb"); }

}  // namespace

fs::path find_postgres_programs(const fs::path& data) {
  std::map<int, fs::path> installed;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator("/usr/lib/postgresql", ignored)) {
    const fs::path folder = entry.path() / "bin";
    if (holds_server(folder)) installed[leading_number(entry.path().filename().string())] = folder;
  }
  const int version = leading_number(read_file(data / "PG_VERSION").value_or(""));
  if (installed.contains(version)) return installed[version];
  if (version == 0 && !installed.empty()) return installed.rbegin()->second;

  // Other distributions have one version, on the PATH. If it is the wrong one, the server says so itself.
  if (const std::optional<fs::path> server = find_program("postgres")) {
    if (fs::path folder = fs::canonical(*server, ignored).parent_path(); holds_server(folder)) return folder;
  }
  if (version == 0) throw Failure("the PostgreSQL server is not installed; run `scripts/install run`");
  throw Failure(fmt::format("{} needs PostgreSQL {}; install postgresql-{}", data.string(), version, version));
}

std::optional<Account> postgres_account(const fs::path& data) {
  if (::geteuid() != 0) return std::nullopt;
  if (struct stat status{}; ::stat(data.c_str(), &status) == 0 && status.st_uid != 0) {
    return Account{status.st_uid, status.st_gid};
  }
  for (const char* name : {"postgres", "nobody"}) {
    if (const passwd* entry = ::getpwnam(name)) return Account{entry->pw_uid, entry->pw_gid};
  }
  throw Failure("PostgreSQL does not run as root; create an account named postgres, or run as another user");
}

bool open_way_to(const fs::path& data, const std::optional<Account>& account, const Log& log) {
  // The server keeps paths in 1024 bytes, and its own in a file of lines.
  if (data.string().size() > 900 || data.string().find('\n') != std::string::npos) return false;
  if (!account) return true;
  const auto can_enter = [&](const fs::path& folder) {
    return succeeds({.arguments = {kTest, "-x", folder}, .account = account}, log);
  };
  if (can_enter(data)) return true;

  // Only the account's group gains, only the right to pass, and only where no other group loses.
  const fs::path home = data.parent_path();
  struct stat status{};
  return can_enter(home.parent_path()) && ::stat(home.c_str(), &status) == 0 && (status.st_mode & S_IRWXG) == 0 &&
         ::chown(home.c_str(), status.st_uid, account->gid) == 0 &&
         ::chmod(home.c_str(), (status.st_mode & ALLPERMS) | S_IXGRP) == 0 && can_enter(data);
}

bool serves(const Process& process, const fs::path& data, const Log& log) {
  const std::string name = read_file(fmt::format("/proc/{}/comm", process.pid())).value_or("");
  if (name != "postgres\n" && name != "postmaster\n") return false;
  // Asked as the account, since root in a container may not look into another user's process.
  return succeeds({.arguments = {kTest, fmt::format("/proc/{}/cwd", process.pid()), "-ef", std::string(kLentFolder)},
                   .account = postgres_account(data),
                   .lent_folder = data},
                  log);
}

}  // namespace glovebox::cli::local
