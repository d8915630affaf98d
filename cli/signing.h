#pragma once

#include "auditor/ring.h"
#include "cli/services.h"

namespace glovebox::cli {

// The log, opened for an act that the key ring signs.
struct Signing {
  explicit Signing(const Settings& settings)
      : keys(load_key_ring(settings)), database(open_history(compliance_url(settings))), journal(*database, {}) {
    auditor::adopt_ring(journal, keys);
  }

  KeyRing keys;
  std::unique_ptr<store::Database> database;
  auditor::Journal journal;
};

}  // namespace glovebox::cli
