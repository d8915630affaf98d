// Which records go into a bundle. Private to this folder.
#pragma once

#include <bitset>
#include <cstdint>
#include <functional>
#include <map>
#include <span>

#include "auditor/filter.h"
#include "store/database.h"

namespace glovebox::auditor {

// About one bit for each record of the log.
class SeqSet {
 public:
  bool add(std::int64_t seq);  // false if it was there
  [[nodiscard]] bool empty() const { return pages_.empty(); }
  // In ascending order.
  void for_each_batch(const std::function<void(std::span<const std::int64_t>)>& take) const;

 private:
  static constexpr std::size_t kPageBits = 512;
  std::map<std::int64_t, std::bitset<kPageBits>> pages_;
};

// The records of what matches, and every other record that carries the ids of an execution that does.
SeqSet select_matching(store::Transaction& transaction, const Filter& filter);

// Executions and rejections.
std::int64_t count_matching(store::Transaction& transaction, const Filter& filter);

// Adds the configurations that applied to them, and the erasures that list them.
void add_context(store::Transaction& transaction, SeqSet& records);

}  // namespace glovebox::auditor
