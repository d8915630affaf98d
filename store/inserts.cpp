#include "store/inserts.h"

namespace glovebox::store {

BinaryRows& Inserts::into(const Table& table) {
  for (BinaryRows& rows : tables_) {
    if (&rows.table() == &table) return rows;
  }
  return tables_.emplace_back(table);
}

void Inserts::send(Transaction& transaction, std::string_view script) const {
  std::string sql;
  std::vector<std::string_view> sources;
  for (const BinaryRows& rows : tables_) {
    if (rows.size() == 0) continue;
    sql += fmt::format("COPY {} ({}) FROM STDIN (FORMAT binary);", rows.table().name, rows.table().column_list());
    sources.push_back(rows.bytes());
  }
  sql += script;
  if (!sql.empty()) transaction.copy(sql, sources);
}

}  // namespace glovebox::store
