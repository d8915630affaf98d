#pragma once

#include <string>

#include "store/database.h"

namespace glovebox::store {

// Reads a query's rows a page at a time, in bounded memory. Must not outlive its transaction.
class Cursor {
 public:
  // `name` is an identifier of the caller's choice, unique in the transaction.
  Cursor(Transaction& transaction, std::string name, const std::string& sql, Format format = Format::kText);

  // The row that is next, valid until `advance`; null at the end.
  const Row* peek();
  void advance() { ++next_; }

 private:
  Transaction& transaction_;
  std::string name_;
  Format format_;
  Rows page_;
  std::size_t next_ = 0;
  std::size_t page_rows_ = 16;
  bool ended_ = false;
};

}  // namespace glovebox::store
