#include "pipeline/leases.h"

#include "core/wakeup.h"

namespace glovebox::pipeline {

Leases::Hold::Hold(Leases& leases, const Claim& claim) : leases_(leases), row_(claim.row) {
  const std::lock_guard lock(leases_.mutex_);
  leases_.rows_.insert(row_);
}

Leases::Hold::~Hold() {
  const std::lock_guard lock(leases_.mutex_);
  leases_.rows_.erase(leases_.rows_.find(row_));
}

Leases::Leases(ingest::Inbox& inbox, const Logger& log)
    : renewer_([this, &inbox, &log](const std::stop_token& stop) {
        for (Wakeup timer; !stop.stop_requested(); timer.wait_for(inbox.lease() / 4, stop)) {
          try {
            inbox.renew(rows());
          } catch (const Failure& error) {
            log.warning("leases could not be renewed", {error});
          }
        }
      }) {}

std::vector<std::int64_t> Leases::rows() const {
  const std::lock_guard lock(mutex_);
  return {rows_.begin(), rows_.end()};
}

}  // namespace glovebox::pipeline
