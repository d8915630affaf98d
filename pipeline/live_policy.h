// The profiles that are in force, which can change while jobs run.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

#include "auditor/duties.h"
#include "policy/profiles.h"

namespace glovebox::pipeline {

// Profiles, with the texts by which the record will know them.
struct LoadedPolicy {
  policy::Profiles profiles;
  auditor::Configuration texts;
};

struct PolicyInForce {
  policy::Profiles profiles;
  std::int64_t configuration = 0;  // the record that holds their text
};

// Thread-safe. A job keeps to the end the one that it began with.
class LivePolicy {
 public:
  // Null until the Custodian has recorded the first.
  [[nodiscard]] std::shared_ptr<const PolicyInForce> get() const {
    const std::lock_guard lock(mutex_);
    return current_;
  }

  void set(PolicyInForce next) {
    const std::lock_guard lock(mutex_);
    current_ = std::make_shared<const PolicyInForce>(std::move(next));
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const PolicyInForce> current_;
};

}  // namespace glovebox::pipeline
