#include "pipeline/retention.h"

#include "auditor/erasure.h"
#include "core/clock.h"
#include "core/wakeup.h"

namespace glovebox::pipeline {
namespace {

void erase_old_records(const Stages& stages, const Retention& retention, const std::stop_token& stop) {
  const auditor::OlderThan old{now_us() - std::chrono::microseconds(retention.age).count(), retention.file_lifetime};
  const auditor::Asker asker{
      .by = stages.scrubber.scrub("retention"),
      .account = stages.scrubber.scrub("a worker"),
      .reason = stages.scrubber.scrub(fmt::format("retention_days is {}", retention.age.count()))};
  const auditor::ErasureReceipt receipt = auditor::erase(stages.database, stages.keys, old, asker, stop);
  stages.log.info("retention applied", {{"erased", receipt.erased.records}, {"held", receipt.held.records}});
}

}  // namespace

std::jthread start_retention(Stages stages, const Retention& retention) {
  if (retention.age.count() == 0) return {};
  return std::jthread([stages, retention](const std::stop_token& stop) {
    for (Wakeup timer; !stop.stop_requested(); timer.wait_for(std::chrono::hours(1), stop)) {
      try {
        erase_old_records(stages, retention, stop);
      } catch (const std::exception& error) {
        stages.log.error("retention could not be applied; `glovebox migrate` with retention_days set grants the right",
                         {error});
      }
    }
  });
}

}  // namespace glovebox::pipeline
