#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "store/database.h"

namespace glovebox::store {

struct Column {
  std::string_view name;
  std::string_view type;
};

struct Table {
  std::string_view name;
  std::vector<Column> columns;

  [[nodiscard]] std::string column_list() const;
};

// Gathers rows for any number of tables, and inserts them all in one round trip.
class Inserts {
 public:
  // `table` must outlive this object. `row` has a value for each of its columns.
  void add(const Table& table, const std::vector<Value>& row);

  // Sends the rows, as part of `statement` if there is one. Its own parameters come first.
  void send(Transaction& transaction, std::string_view statement = {}, std::vector<Value> parameters = {}) const;

 private:
  std::map<const Table*, std::vector<Array>> columns_;
};

}  // namespace glovebox::store
