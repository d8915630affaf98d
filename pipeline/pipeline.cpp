#include "pipeline/pipeline.h"

#include "ingest/parse.h"
#include "pipeline/reporter.h"

namespace glovebox::pipeline {
namespace {

executor::Job job_for(const Request& request, const policy::Decision& decision) {
  return {request.language, request.code, request.stdin_text, request.files, decision.limits, {}};
}

std::size_t output_capacity(const Limits& limits) {
  return std::min(static_cast<std::size_t>(limits.output_kb) * 1024, kMaxMessageBytes);
}

}  // namespace

Pipeline::Pipeline(Stages stages, std::int64_t max_attempts)
    : stages_(stages),
      max_attempts_(max_attempts),
      confinement_{std::string(stages.backend.name()), stages.backend.controls()} {}

std::optional<auditor::Record> Pipeline::process(const ingest::Claimed& claimed) const {
  // Past the attempt that should have recorded `interrupted`, even reading the request may be what kills workers.
  if (!claimed.message || claimed.claim.attempt > max_attempts_ + 1) return give_up(claimed.claim);
  const Expected<Request> request = ingest::parse_request(*claimed.message).request;
  return request ? run(claimed.claim, *request) : give_up(claimed.claim);
}

std::optional<auditor::Record> Pipeline::run(const Claim& claim, const Request& request) const {
  const auto& [keys, scrubber, policy, backend, inbox, auditor, database, log] = stages_;
  Reporter reporter(scrubber, policy, keys);
  const policy::Decision decision = policy.review(request);
  const auditor::Admission admission = reporter.admit(request, decision);
  if (!decision.allows_run())
    return auditor.refuse(claim, admission, reporter.refusal(Status::kDenied, *decision.denial));
  if (claim.attempt > max_attempts_) {
    const auto reason = fmt::format("a worker was lost in each of {} attempts to run this job", max_attempts_);
    return auditor.refuse(claim, admission, reporter.refusal(Status::kInterrupted, reason));
  }

  const auto attempt = auditor.begin(claim, admission, confinement_);  // durable before anything runs
  if (!attempt) return std::nullopt;
  Capture capture(scrubber, output_capacity(decision.limits));
  const Outcome outcome = backend.run(job_for(request, decision), capture);
  const auditor::Report report = reporter.report(outcome, capture);

  auto record = auditor.finish(*attempt, report);
  if (record) log.info("job finished", {claim.key, {"status", report.status}, {"seq", record->seq}});
  return record;
}

std::optional<auditor::Record> Pipeline::give_up(const Claim& claim) const {
  Reporter reporter(stages_.scrubber, stages_.policy, stages_.keys);
  const auto report = reporter.refusal(Status::kError, "the stored request could not be read; send it under a new id");
  stages_.log.error("a stored request could not be read", {claim.key});
  return stages_.auditor.refuse(claim, {}, report);
}

}  // namespace glovebox::pipeline
