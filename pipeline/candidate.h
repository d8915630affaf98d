// A message as far as it can be judged without the database.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/identity.h"
#include "pipeline/pipeline.h"

namespace glovebox::pipeline {

struct Candidate {
  // Its ids, digest, trace and needs. The sender is set by `authenticate`.
  ingest::Arrival arrival;
  bool has_key = false;
  bool cancels = false;
  std::optional<auditor::Rejection> unusable;
  std::optional<auditor::Rejection> unauthenticated;  // comes first, so that a forger learns nothing else
  std::string content;
  std::vector<InputFile> uploads;

  [[nodiscard]] const std::optional<auditor::Rejection>& rejection() const {
    return unauthenticated ? unauthenticated : unusable;
  }
  [[nodiscard]] bool is_request() const { return !rejection() && !cancels; }
};

// The candidate borrows the message.
Candidate examine(const Stages& stages, const std::set<std::string>& languages, const Incoming& message);

void authenticate(const Stages& stages, const KeyRegistry& registry, bool signature_required, Candidate& candidate);

auditor::Rejection reject(const Stages& stages, const Candidate& candidate, auditor::Cause cause,
                          std::string_view reason);

}  // namespace glovebox::pipeline
