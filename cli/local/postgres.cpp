#include "cli/local/postgres.h"

#include <libpq-fe.h>
#include <unistd.h>

#include <utility>

#include "cli/local/host.h"
#include "cli/local/ports.h"
#include "cli/local/postgres_host.h"
#include "core/crypto.h"
#include "core/encoding.h"
#include "core/files.h"

namespace glovebox::cli::local {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kAdmin = "glovebox_admin";
constexpr std::string_view kWorker = "glovebox_worker";
constexpr std::string_view kPortKey = "postgres.port";

constexpr std::string_view kSettings = R"(# Written anew at each start. ALTER SYSTEM makes changes that last.
listen_addresses = '127.0.0.1'
port = {}
unix_socket_directories = ''
timezone = 'UTC'
log_timezone = 'UTC'
autovacuum_naptime = '20s'
)";

std::string password_key(std::string_view role) { return fmt::format("postgres.password.{}", role); }

std::string url_of(const State& state, std::string_view role) {
  const std::string port = state.get(kPortKey);
  if (port.empty()) return "";
  return fmt::format("postgresql://{}:{}@127.0.0.1:{}/glovebox", role, state.get(password_key(role)), port);
}

// What a server says of itself in postmaster.pid.
struct PidFile {
  int pid = 0;
  int port = 0;
  bool ready = false;
};

PidFile read_pid_file(const fs::path& data) {
  std::vector<std::string> lines = split(read_file(data / "postmaster.pid").value_or(""), '\n');
  lines.resize(8);
  return {.pid = leading_number(lines[0]), .port = leading_number(lines[3]), .ready = lines[7].starts_with("ready")};
}

}  // namespace

// SIGINT is the fast shutdown, which does not wait for clients to leave.
Postgres::Postgres(Home& home)
    : Service(home, {.name = "postgres", .title = "PostgreSQL", .stop_signal = SIGINT}),
      data_(home.folder / "postgres") {}

std::string Postgres::worker_url(const State& state) { return url_of(state, kWorker); }
std::string Postgres::admin_url(const State& state) { return url_of(state, kAdmin); }

std::optional<Process> Postgres::find() {
  if (std::optional<Process> known = Service::find()) return known;
  std::optional<Process> restarted = Process::with_pid(read_pid_file(data_).pid);
  if (!restarted || !serves(*restarted, data_, Log(log()))) return std::nullopt;
  remember(*restarted);
  return restarted;
}

Command Postgres::prepare() {
  if (!is_present(data_)) build_folder(data_, [this](const fs::path& draft) { create_cluster(draft); });
  // A server takes a zombie, or a stranger with the same pid, for a live rival. Shared memory still guards the data.
  ::unlink((data_ / "postmaster.pid").c_str());
  if (home().state.get(password_key(kWorker)).empty()) set_passwords(data_);
  replace_file(data_ / "postgresql.conf", fmt::format(kSettings, claim_port(home().state, kPortKey)), 0644);

  // No arguments, since `pg_ctl restart` would repeat them.
  Command server = command_in(data_, {"postgres"});
  if (open_way_to(data_, server.account, Log(log()))) {
    server.environment = {"PGDATA=" + data_.string()};
    server.lent_folder.clear();
  }
  return server;
}

bool Postgres::answers() {
  // The file shows that the server on the port is this one, and the ping that it is not recovering from a crash.
  const PidFile server = read_pid_file(data_);
  if (!server.ready) return false;
  home().state.set(kPortKey, std::to_string(server.port));
  const std::string url = admin_url(home().state) + "?hostaddr=127.0.0.1&sslmode=disable&connect_timeout=5";
  return PQping(url.c_str()) == PQPING_OK;
}

// Another process took the port first, or the children of a killed server have not left yet.
bool Postgres::may_pass(std::string_view log) const { return log.find(" in use") != std::string_view::npos; }

void Postgres::create_cluster(const fs::path& draft) {
  home().progress("Creating the database cluster");
  if (const std::optional<Account> account = postgres_account(draft);
      account && ::chown(draft.c_str(), account->uid, account->gid) != 0) {
    throw_errno(fmt::format("cannot give {} to PostgreSQL's account", draft.string()));
  }
  run(command_in(draft,
                 {"initdb", "--encoding=UTF8", "--locale=C", "--auth=reject", "--username", std::string(kAdmin)}),
      log(), "cannot create the database cluster");
  replace_file(draft / "pg_hba.conf", "host all all 127.0.0.1/32 scram-sha-256\n", 0644);
  run_sql(draft, fmt::format("CREATE ROLE {} LOGIN\nCREATE DATABASE glovebox\n", kWorker));
  set_passwords(draft);
}

void Postgres::set_passwords(const fs::path& cluster) {
  const std::string admin = to_hex(random_bytes(24));
  const std::string worker = to_hex(random_bytes(24));
  run_sql(cluster,
          fmt::format("ALTER ROLE {} PASSWORD '{}'\nALTER ROLE {} PASSWORD '{}'\n", kAdmin, admin, kWorker, worker));
  home().state.set(password_key(kAdmin), admin);
  home().state.set(password_key(kWorker), worker);  // last: it marks both as set
}

// Runs one statement a line, with no server listening. None is logged, since it may hold a password.
void Postgres::run_sql(const fs::path& cluster, std::string statements) const {
  Command command =
      command_in(cluster, {"postgres", "--single", "--exit_on_error=on", "--log_min_error_statement=panic",
                           "--password_encryption=scram-sha-256", "postgres"});
  command.input = std::move(statements);
  run(command, log(), "cannot set up the database");
}

Command Postgres::command_in(const fs::path& cluster, std::vector<std::string> arguments) const {
  arguments[0] = find_postgres_programs(cluster) / arguments[0];
  return {.arguments = std::move(arguments),
          .environment = {fmt::format("PGDATA={}", kLentFolder)},
          .account = postgres_account(cluster),
          .lent_folder = cluster};
}

}  // namespace glovebox::cli::local
