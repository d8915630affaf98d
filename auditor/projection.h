// The rows behind the views, as a pure function of a record. The writer inserts them and the verifier derives them
// again, so a queried column cannot differ from the chain unnoticed.
#pragma once

#include <span>

#include "auditor/record_view.h"
#include "store/table.h"

namespace glovebox::auditor {

struct Projection {
  store::Table table;  // starts with `seq` and `recorded_at`; of the rest, only an alert's id follows from the place
  std::string_view order;
  // For a damaged record, throws Malformed or store::Misfit.
  void (*add_rows)(const RecordView&, store::BinaryRows&);
};

std::span<const Projection> projections();

// Free text as an indexed column holds it: cut to fit an index entry. The payload keeps the whole.
std::string indexable(std::string_view text);

}  // namespace glovebox::auditor
