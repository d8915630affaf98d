#include "store/migrations.h"

#include "core/crypto.h"
#include "core/embedded.h"
#include "core/encoding.h"

namespace glovebox::embedded {
std::span<const EmbeddedFile> migrations();
}  // namespace glovebox::embedded

namespace glovebox::store {
namespace {

// Held until the transaction ends. The number spells "glovebox".
constexpr const char* kTakeTurns = "SELECT pg_advisory_xact_lock(7452454037689102200)";

constexpr const char* kCreateLedger = R"(
  CREATE SCHEMA IF NOT EXISTS glovebox;
  CREATE TABLE glovebox.migrations (
    version    integer PRIMARY KEY,
    name       text NOT NULL,
    checksum   text NOT NULL,
    applied_at timestamptz NOT NULL DEFAULT now()
  ))";

std::string checksum(const EmbeddedFile& step) { return to_hex(sha256({step.content})); }

bool has_ledger(Transaction& transaction) {
  return !transaction.query("SELECT FROM pg_tables WHERE schemaname = 'glovebox' AND tablename = 'migrations'").empty();
}

std::size_t count_applied(Transaction& transaction) {
  const auto steps = embedded::migrations();
  std::size_t count = 0;
  for (const Row& row : transaction.query("SELECT name, checksum FROM glovebox.migrations ORDER BY version")) {
    if (count == steps.size()) {
      throw Failure(fmt::format("the database has migration {}, which is newer than this Glovebox; upgrade the program",
                                row.text(0)));
    }
    if (row.text(1) != checksum(steps[count])) {
      throw Failure(fmt::format("migration {} in the database has another checksum than this program's {}", row.text(0),
                                steps[count].name));
    }
    ++count;
  }
  return count;
}

void require_utf8(Transaction& transaction) {
  const Rows encoding = transaction.query("SHOW server_encoding");
  if (encoding[0].text(0) != "UTF8") {
    throw Failure(fmt::format("the database's encoding is {}; create one with ENCODING 'UTF8'", encoding[0].text(0)));
  }
}

}  // namespace

std::vector<std::string> migrate(Database& database, const Logins& logins) {
  std::vector<std::string> applied;
  database.transact(Mode::kDurable, [&](Transaction& transaction) {
    transaction.script(kTakeTurns);
    require_utf8(transaction);
    become_owner(transaction);
    if (!has_ledger(transaction)) transaction.script(kCreateLedger);
    const auto steps = embedded::migrations();
    for (std::size_t i = count_applied(transaction); i < steps.size(); ++i) {
      transaction.script(std::string(steps[i].content));
      transaction.query("INSERT INTO glovebox.migrations (version, name, checksum) VALUES ($1, $2, $3)",
                        {static_cast<std::int64_t>(i + 1), steps[i].name, checksum(steps[i])});
      applied.emplace_back(steps[i].name);
    }
    grant_rights(transaction, logins);
  });
  return applied;
}

std::vector<std::string> pending_migrations(Database& database) {
  std::vector<std::string> pending;
  database.transact(Mode::kSnapshot, [&](Transaction& transaction) {
    const std::size_t applied = has_ledger(transaction) ? count_applied(transaction) : 0;
    for (const EmbeddedFile& step : embedded::migrations().subspan(applied)) pending.emplace_back(step.name);
  });
  return pending;
}

}  // namespace glovebox::store
