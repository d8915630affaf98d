#pragma once

#include <optional>

#include "auditor/entries.h"
#include "policy/decision.h"
#include "policy/review/model_review.h"

namespace glovebox::pipeline {

// Asks the model about a job that would otherwise run, and settles the decision again with the finding that it gives.
// Without a readable answer, the job is held.
std::optional<Finding> second_opinion(const policy::ModelReview& review, const auditor::Admission& admission,
                                      policy::Decision& decision);

}  // namespace glovebox::pipeline
