// Tables as the program knows them, and their rows in PostgreSQL's binary form, which neither side has to escape.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "store/database.h"

namespace glovebox::store {

struct Column {
  // Takes the type's name in SQL, and throws Failure if it is not one of `Type`.
  Column(std::string_view column_name, std::string_view type_name);

  std::string_view name;
  Type type;
};

struct Table {
  std::string_view name;
  std::vector<Column> columns;

  [[nodiscard]] std::string column_list() const;
};

// NULL, a truth value, a number (for a time, microseconds since 1970), or the bytes of a bytea, a text or a jsonb.
using Cell = std::variant<std::monostate, bool, std::int64_t, std::string_view, std::string>;

// A value that its column cannot hold.
class Misfit : public Failure {
 public:
  using Failure::Failure;
};

// Rows of one table, as `COPY ... (FORMAT binary)` takes them. The table must outlive this object.
class BinaryRows {
 public:
  explicit BinaryRows(const Table& table) : table_(&table) {}

  // One row, of the cells of both lists. Throws Misfit, and then adds nothing.
  void add(std::initializer_list<Cell> cells, std::initializer_list<Cell> more = {});
  // Adds the rows of `model`, which is of the same table, with `leading` in place of their first cells. Those must be
  // of a fixed size, and not NULL in either.
  void add_like(const BinaryRows& model, std::initializer_list<Cell> leading);
  void clear();

  [[nodiscard]] const Table& table() const { return *table_; }
  [[nodiscard]] std::size_t size() const { return starts_.size(); }
  [[nodiscard]] std::string_view bytes() const { return bytes_; }

  // The first column in which row `index` differs in type or value from `stored`, which a binary Cursor read; null
  // if there is none. A jsonb is equal only in the server's own spelling.
  [[nodiscard]] const Column* difference(std::size_t index, const Row& stored) const;

 private:
  std::size_t begin_row(std::initializer_list<Cell> cells, std::initializer_list<Cell> more);
  bool put(Type type, const Cell& cell);

  const Table* table_;
  std::string bytes_;
  std::vector<std::size_t> starts_;
};

}  // namespace glovebox::store
