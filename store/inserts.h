#pragma once

#include <deque>
#include <string_view>

#include "store/table.h"

namespace glovebox::store {

// Gathers rows for any number of tables, and sends them with one COPY a table.
class Inserts {
 public:
  // The rows for `table`, which must outlive this object.
  BinaryRows& into(const Table& table);
  void add(const Table& table, std::initializer_list<Cell> row) { into(table).add(row); }

  // Sends the rows, and `script` after them in the same message.
  void send(Transaction& transaction, std::string_view script = {}) const;

 private:
  std::deque<BinaryRows> tables_;
};

}  // namespace glovebox::store
