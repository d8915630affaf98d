// `glovebox serve`: Kafka to the inbox, the inbox through the pipeline, the outbox to Kafka.
#pragma once

#include <functional>
#include <stop_token>

#include "auditor/folding.h"
#include "ingest/kafka.h"
#include "pipeline/custodian.h"
#include "pipeline/intake.h"
#include "pipeline/monitor.h"
#include "pipeline/pipeline.h"
#include "pipeline/reloader.h"
#include "pipeline/retention.h"

namespace glovebox::pipeline {

struct WorkerSettings {
  ingest::KafkaSettings kafka;
  std::int64_t inbox_max = 1;  // from this depth on, requests wait in Kafka
  CustodySettings custody;
  Retention retention;
  PolicySource policy;
  auditor::Folding folding;
  std::optional<Listener> listener;
};

// Calls `on_ready` once all is running, with the monitor's port or 0. After `stop` it finishes the jobs in hand,
// publishes their results and returns. An absent broker or database is waited out.
void serve(Stages stages, const Intake& intake, const Pipeline& pipeline, const WorkerSettings& settings,
           const std::function<void(int port)>& on_ready, const std::stop_token& stop);

}  // namespace glovebox::pipeline
