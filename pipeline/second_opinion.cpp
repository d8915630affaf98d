#include "pipeline/second_opinion.h"

namespace glovebox::pipeline {

std::optional<Finding> second_opinion(const policy::ModelReview& review, const auditor::Admission& admission,
                                      policy::Decision& decision) {
  if (!decision.allows_run() || !review.covers(decision.profile->name)) return std::nullopt;
  auto answer = review.review(admission.language, admission.code, admission.task);
  if (!answer) {
    decision.hold =
        fmt::format("This job is held because the reviewing model gave no verdict: {}.", answer.error().message);
    answer = Finding{.rule = "model-review-failed", .severity = Severity::kMedium, .explanation = *decision.hold};
  }
  if (*answer) decision.settle({&**answer, 1});
  return *answer;
}

}  // namespace glovebox::pipeline
