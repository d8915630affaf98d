// The rows behind the views, as a pure function of a record. The writer inserts them and the verifier derives them
// again, so a queried column cannot differ from the chain unnoticed.
#pragma once

#include <span>
#include <vector>

#include "auditor/reading.h"
#include "store/inserts.h"

namespace glovebox::auditor {

struct Projection {
  store::Table table;  // its first column is `seq`
  std::string_view order;
  std::vector<std::vector<store::Value>> (*rows)(const Reading&);
};

std::span<const Projection> projections();

}  // namespace glovebox::auditor
