// The thin wrapper over libpqxx. Nothing here keeps state in a session between transactions, so a pooler in
// transaction mode can stand in front of the server.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "store/value.h"

namespace pqxx {
class result;
}

namespace glovebox::store {

// The server cannot do the work now, and may later. Any other Failure from this folder would only happen again.
class Unavailable : public Failure {
 public:
  using Failure::Failure;
};

// Types of columns, each with the number by which every server knows it.
enum class Type : std::uint32_t {
  kBoolean = 16,
  kBytea = 17,
  kBigint = 20,
  kInteger = 23,
  kText = 25,
  kTimestamptz = 1184,
  kJsonb = 3802,
};

// How the server spells the values that it sends.
enum class Format { kText, kBinary };

// Borrows from its Rows.
class Row {
 public:
  Row(const pqxx::result& result, std::size_t index, Format format)
      : result_(&result), index_(index), format_(format) {}

  [[nodiscard]] Type type(int column) const;
  [[nodiscard]] bool is_null(int column) const;
  [[nodiscard]] std::string_view text(int column) const;  // as it was sent; empty for NULL
  [[nodiscard]] std::int64_t integer(int column) const;
  [[nodiscard]] std::string bytes(int column) const;

 private:
  const pqxx::result* result_;
  std::size_t index_;
  Format format_;
};

class Rows {
 public:
  Rows() = default;
  Rows(std::shared_ptr<const pqxx::result> result, Format format);

  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  [[nodiscard]] bool empty() const { return rows_.empty(); }
  [[nodiscard]] const Row& operator[](std::size_t index) const { return rows_.at(index); }
  [[nodiscard]] auto begin() const { return rows_.begin(); }
  [[nodiscard]] auto end() const { return rows_.end(); }
  [[nodiscard]] std::size_t text_bytes() const;

 private:
  std::shared_ptr<const pqxx::result> result_;
  std::vector<Row> rows_;
};

class Connection;

// One open transaction, for one thread.
class Transaction {
 public:
  explicit Transaction(Connection& connection) : connection_(connection) {}

  // One statement, with $1, $2 and so on.
  Rows query(const std::string& sql, const std::vector<Value>& parameters = {});
  // Any number of statements and no parameters. Gives the rows of the last, which come in `format`.
  Rows script(const std::string& sql, Format format = Format::kText);
  // A script in which each `COPY ... FROM STDIN (FORMAT binary)` takes the rows of the next of `sources`.
  void copy(const std::string& sql, std::span<const std::string_view> sources);

 private:
  Connection& connection_;
};

enum class Mode {
  kDurable,   // on disk when it returns, whatever the server's default
  kRelaxed,   // a crash of the server may undo it
  kQueue,     // the same, and by index alone: a queue fills faster than its statistics, and may be taken for empty
  kSnapshot,  // read-only, with one view of the data throughout
};

// A pool of connections, made on demand. Thread-safe. A broken connection is dropped, and never silently replaced
// beneath a transaction.
class Database {
 public:
  // Takes a URL or a keyword string. Throws Failure if it is neither. A transaction that finds `most_connections` in
  // use waits for one, and after ten seconds is Unavailable.
  explicit Database(const std::string& url, std::ptrdiff_t most_connections = 1000);
  ~Database();

  // Commits if `work` returns. Unavailable from the commit itself leaves the outcome in doubt.
  void transact(Mode mode, const std::function<void(Transaction&)>& work);
  // One statement in a transaction of its own.
  Rows query(Mode mode, const std::string& sql, const std::vector<Value>& parameters = {});

 private:
  std::unique_ptr<Connection> take();

  std::string options_;
  std::ptrdiff_t most_connections_;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::ptrdiff_t in_use_ = 0;
  std::vector<std::unique_ptr<Connection>> idle_;
};

}  // namespace glovebox::store
