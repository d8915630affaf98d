#include "store/inserts.h"

namespace glovebox::store {

std::string Table::column_list() const {
  std::string list;
  for (const Column& column : columns) list += fmt::format("{}\"{}\"", list.empty() ? "" : ", ", column.name);
  return list;
}

void Inserts::add(const Table& table, const std::vector<Value>& row) {
  if (row.size() != table.columns.size()) throw Failure(fmt::format("a row does not fit {}", table.name));
  std::vector<Array>& arrays = columns_[&table];
  arrays.resize(row.size());
  for (std::size_t i = 0; i < row.size(); ++i) arrays[i].add(row[i]);
}

void Inserts::send(Transaction& transaction, std::string_view statement, std::vector<Value> parameters) const {
  std::string sql;
  for (const auto& [table, arrays] : columns_) {
    std::string sources;
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      parameters.push_back(arrays[i]);
      sources += fmt::format("{}${}::{}[]", i == 0 ? "" : ", ", parameters.size(), table->columns[i].type);
    }
    sql += fmt::format("{} rows{} AS (INSERT INTO {} ({}) SELECT * FROM unnest({})) ", sql.empty() ? "WITH" : ",",
                       parameters.size(), table->name, table->column_list(), sources);
  }
  if (sql.empty() && statement.empty()) return;
  transaction.query(sql.append(statement.empty() ? "SELECT" : statement), parameters);
}

}  // namespace glovebox::store
