#pragma once

#include <optional>

#include "auditor/journal.h"
#include "core/message.h"

namespace glovebox::pipeline {

struct Cancellation {
  bool stopping = false;                // a worker will give the job its outcome
  std::optional<std::int64_t> outcome;  // or it had one already, in this record; with neither, there is no such job
};

// For a sender who has been authenticated. One that came through Kafka is answered with the job's result.
Cancellation cancel(auditor::Appender& appender, const RequestKey& key, const Sender& sender,
                    const std::optional<Origin>& origin);

}  // namespace glovebox::pipeline
