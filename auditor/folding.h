// Folds a flood of like alerts from one agent into one message with a count. Only the topic is spared: the record and
// `audit.alerts` have every one.
#pragma once

#include <chrono>
#include <cstdint>
#include <span>

#include "store/database.h"

namespace glovebox::auditor {

struct Folding {
  std::int64_t after = 10;  // so many like alerts in one window go out singly
  std::chrono::seconds window{10};
};

// Settles the count of each of these alerts in the outbox, whose rows the caller has locked. The first past
// `folding.after` waits for the end of its window, and counts those that follow it.
void fold_alerts(store::Transaction& transaction, std::span<const std::int64_t> rows, const Folding& folding);

}  // namespace glovebox::auditor
