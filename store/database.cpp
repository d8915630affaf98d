#include "store/database.h"

#include <charconv>

#include "core/encoding.h"
#include "store/big_endian.h"
#include "store/connection.h"
#include "store/url.h"

namespace glovebox::store {
namespace {

// A frozen writer must not hold its locks for ever, so the server ends one that falls silent.
std::string opening(Mode mode) {
  if (mode == Mode::kSnapshot) {
    return "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL bytea_output = hex; SET LOCAL timezone = 'UTC';"
           "SET LOCAL datestyle = 'ISO, YMD'";
  }
  const std::string begin =
      "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL bytea_output = hex;"
      "SET LOCAL idle_in_transaction_session_timeout = '5s';";
  if (mode == Mode::kDurable) {
    return begin +
           "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'";
  }
  return begin + "SET LOCAL synchronous_commit = off;" +
         (mode == Mode::kQueue ? "SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off;"
                                 "SET LOCAL enable_sort = off; SET LOCAL jit = off"
                               : "");
}

pqxx::field field_at(const pqxx::result& result, std::size_t row, int column) {
  return result[static_cast<pqxx::result::size_type>(row)][column];
}

}  // namespace

bool Row::is_null(int column) const { return field_at(*result_, index_, column).is_null(); }

std::string_view Row::text(int column) const {
  const pqxx::field field = field_at(*result_, index_, column);
  return {field.c_str(), field.size()};
}

Type Row::type(int column) const { return Type{result_->column_type(column)}; }

std::int64_t Row::integer(int column) const {
  const std::string_view digits = text(column);
  if (format_ == Format::kBinary) {
    const Type found = type(column);
    if ((found == Type::kBigint && digits.size() == 8) || (found == Type::kInteger && digits.size() == 4)) {
      return read_big_endian(digits);
    }
    throw Failure("PostgreSQL gave something else where a number belongs");
  }
  std::int64_t number = 0;
  if (std::from_chars(digits.begin(), digits.end(), number).ec != std::errc()) {
    throw Failure("PostgreSQL gave something else where a number belongs");
  }
  return number;
}

std::string Row::bytes(int column) const {
  if (is_null(column)) return {};
  const std::string_view spelled = text(column);
  if (format_ == Format::kBinary) {
    if (type(column) != Type::kBytea) throw Failure("PostgreSQL gave something else where bytes belong");
    return std::string(spelled);
  }
  auto decoded = spelled.starts_with("\\x") ? from_hex(spelled.substr(2)) : std::nullopt;
  if (!decoded) throw Failure("PostgreSQL gave something else where bytes belong");
  return std::move(*decoded);
}

Rows::Rows(std::shared_ptr<const pqxx::result> result, Format format) : result_(std::move(result)) {
  const auto count = static_cast<std::size_t>(result_->size());
  rows_.reserve(count);
  for (std::size_t i = 0; i < count; ++i) rows_.emplace_back(*result_, i, format);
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
  return {std::make_shared<pqxx::result>(connection_.query(sql, texts)), Format::kText};
}

Rows Transaction::script(const std::string& sql, Format format) {
  return {std::make_shared<pqxx::result>(connection_.script(sql)), format};
}

void Transaction::copy(const std::string& sql, std::span<const std::string_view> sources) {
  connection_.copy(sql, sources);
}

Database::Database(const std::string& url, std::ptrdiff_t most_connections)
    : options_(or_throw(connection_options(url))), most_connections_(most_connections) {}
Database::~Database() = default;

std::unique_ptr<Connection> Database::take() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) return nullptr;
  auto connection = std::move(idle_.back());
  idle_.pop_back();
  return connection;
}

void Database::transact(Mode mode, const std::function<void(Transaction&)>& work) {
  std::unique_lock places(mutex_);
  if (!freed_.wait_for(places, std::chrono::seconds(10), [this] { return in_use_ < most_connections_; })) {
    throw Unavailable("every connection to PostgreSQL is in use");
  }
  ++in_use_;
  places.unlock();
  const std::unique_ptr<Database, void (*)(Database*)> place(this, [](Database* pool) {
    const std::lock_guard lock(pool->mutex_);
    --pool->in_use_;
    pool->freed_.notify_one();
  });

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
    connection = std::make_unique<Connection>(options_);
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
