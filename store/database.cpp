#include "store/database.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <pqxx/pqxx>

#include "core/encoding.h"
#include "core/text.h"
#include "store/url.h"

namespace glovebox::store {
namespace {

// Later lines of a server's message quote the statement and its data.
std::string first_line(std::string_view message) {
  return fmt::format("PostgreSQL: {}", trim(message.substr(0, message.find('\n'))));
}

// Lost connections, read-only standbys, deadlocks, full disks, shutdowns and I/O errors.
bool may_pass(std::string_view sqlstate) {
  constexpr std::array<std::string_view, 8> kPrefixes = {"08", "25006", "25P03", "40", "53", "55P03", "57", "58"};
  return sqlstate.empty() || std::ranges::any_of(kPrefixes, [&](auto prefix) { return sqlstate.starts_with(prefix); });
}

template <typename Call>
auto translated(const Call& call) {
  try {
    return call();
  } catch (const pqxx::sql_error& error) {
    if (may_pass(error.sqlstate())) throw Unavailable(first_line(error.what()));
    throw Failure(first_line(error.what()));
  } catch (const pqxx::failure& error) {
    throw Unavailable(first_line(error.what()));
  }
}

// A frozen writer must not hold its locks for ever, so the server ends one that falls silent.
std::string opening(Mode mode) {
  if (mode == Mode::kSnapshot) {
    return "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL bytea_output = hex; SET LOCAL timezone = 'UTC';"
           "SET LOCAL datestyle = 'ISO, YMD'";
  }
  return std::string(
             "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL bytea_output = hex;"
             "SET LOCAL idle_in_transaction_session_timeout = '20s';") +
         (mode == Mode::kRelaxed ? "SET LOCAL synchronous_commit = off"
                                 : "SELECT set_config('synchronous_commit', 'on', true)"
                                   " WHERE current_setting('synchronous_commit') = 'off'");
}

pqxx::field field_at(const pqxx::result& result, std::size_t row, int column) {
  return result[static_cast<pqxx::result::size_type>(row)][column];
}

}  // namespace

// BEGIN and COMMIT are sent as statements, so that their failures read alike in every libpqxx version.
class Connection {
 public:
  explicit Connection(const std::string& options) : connection_(options), quiet_(connection_), session_(connection_) {
#if PQXX_VERSION_MAJOR < 7
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    connection_.inhibit_reactivation(true);
#pragma GCC diagnostic pop
#endif
  }

  pqxx::nontransaction& session() { return session_; }

 private:
  pqxx::connection connection_;
  pqxx::quiet_errorhandler quiet_;
  pqxx::nontransaction session_;
};

bool Row::is_null(int column) const { return field_at(*result_, index_, column).is_null(); }

std::string_view Row::text(int column) const {
  const pqxx::field field = field_at(*result_, index_, column);
  return {field.c_str(), field.size()};
}

std::int64_t Row::integer(int column) const {
  const std::string_view digits = text(column);
  std::int64_t number = 0;
  if (std::from_chars(digits.begin(), digits.end(), number).ec != std::errc()) {
    throw Failure("PostgreSQL gave something else where a number belongs");
  }
  return number;
}

std::string Row::bytes(int column) const {
  if (is_null(column)) return {};
  const std::string_view spelled = text(column);
  auto decoded = spelled.starts_with("\\x") ? from_hex(spelled.substr(2)) : std::nullopt;
  if (!decoded) throw Failure("PostgreSQL gave something else where bytes belong");
  return std::move(*decoded);
}

Rows::Rows(std::shared_ptr<const pqxx::result> result) : result_(std::move(result)) {
  const auto count = static_cast<std::size_t>(result_->size());
  rows_.reserve(count);
  for (std::size_t i = 0; i < count; ++i) rows_.emplace_back(*result_, i);
}

std::size_t Rows::text_bytes() const {
  std::size_t total = 0;
  for (const Row& row : rows_) {
    for (int column = 0; column < static_cast<int>(result_->columns()); ++column) total += row.text(column).size();
  }
  return total;
}

Rows Transaction::query(const std::string& sql, const std::vector<Value>& parameters) {
  std::vector<const char*> texts;
  texts.reserve(parameters.size());
  for (const Value& value : parameters) texts.push_back(value.text() ? value.text()->c_str() : nullptr);
  return translated([&] {
    return Rows(std::make_shared<pqxx::result>(
        connection_.session().exec_params(sql, pqxx::prepare::make_dynamic_params(texts))));
  });
}

Rows Transaction::script(const std::string& sql) {
  return translated([&] { return Rows(std::make_shared<pqxx::result>(connection_.session().exec(sql))); });
}

Database::Database(const std::string& url) : options_(or_throw(connection_options(url))) {}
Database::~Database() = default;

std::unique_ptr<Connection> Database::take() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) return nullptr;
  auto connection = std::move(idle_.back());
  idle_.pop_back();
  return connection;
}

void Database::transact(Mode mode, const std::function<void(Transaction&)>& work) {
  // An idle connection may have died with its server. Nothing has been done on it yet, so the next can be tried.
  std::unique_ptr<Connection> connection;
  while ((connection = take())) {
    try {
      Transaction(*connection).script(opening(mode));
      break;
    } catch (const Unavailable&) {
      continue;
    }
  }
  if (!connection) {
    connection = translated([&] { return std::make_unique<Connection>(options_); });
    Transaction(*connection).script(opening(mode));
  }

  // An exception closes the connection, which rolls the transaction back.
  Transaction transaction(*connection);
  work(transaction);
  transaction.script("COMMIT");
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(connection));
}

Rows Database::query(Mode mode, const std::string& sql, const std::vector<Value>& parameters) {
  Rows rows;
  transact(mode, [&](Transaction& transaction) { rows = transaction.query(sql, parameters); });
  return rows;
}

}  // namespace glovebox::store
