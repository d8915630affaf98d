#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "auditor/folding.h"
#include "core/message.h"
#include "store/database.h"

namespace glovebox::auditor {

// Gives, for each message in order, where the broker put it, or why it does not have it.
using Publish = std::function<std::vector<Expected<Origin>>(std::span<Outgoing>)>;

inline constexpr std::size_t kOutboxBatch = 64;

struct Relayed {
  std::size_t delivered = 0;
  std::size_t failed = 0;
  std::size_t deferred = 0;            // to the next batch
  std::optional<std::string> failure;  // one cause, if any message is still waiting
};

// Publishes one batch of the outbox, at least once: a row goes only after the broker has its message. A message that
// fails is put off for a moment, so that it holds up no other. Any number of workers may do this at once.
Relayed relay_outbox(store::Database& database, const Publish& publish, const Folding& folding);

}  // namespace glovebox::auditor
