#include "pipeline/pipeline.h"

#include "ingest/parse.h"
#include "pipeline/hints.h"
#include "pipeline/reporter.h"
#include "pipeline/uploads.h"

namespace glovebox::pipeline {
namespace {

// A denied request is given nothing, and must not learn from its redactions what it could not have read.
scrubber::SecretNames secrets_given(const Request& request, const policy::Decision& decision) {
  if (!decision.allows_run()) return {};
  return {request.secrets.begin(), request.secrets.end()};
}

std::size_t output_capacity(const Limits& limits) {
  return std::min(static_cast<std::size_t>(limits.output_kb) * 1024, kMaxMessageBytes);
}

}  // namespace

Pipeline::Pipeline(Stages stages, std::int64_t max_attempts, std::map<std::string, std::string> secrets)
    : stages_(stages),
      max_attempts_(max_attempts),
      secrets_(std::move(secrets)),
      confinement_{std::string(stages.backend.name()), stages.backend.controls()} {}

std::optional<auditor::Record> Pipeline::process(const ingest::Claimed& claimed) const {
  // Past the attempt that should have recorded `interrupted`, even reading the request may be what kills workers.
  if (!claimed.message || claimed.claim.attempt > max_attempts_ + 1) return give_up(claimed.claim);
  Expected<Request> request = ingest::parse_request(*claimed.message).request;
  return request ? run(claimed.claim, *request) : give_up(claimed.claim);
}

// The outcome of a request that is not to run. Loads the uploads of one that is.
std::optional<Outcome> Pipeline::obstacle(const Claim& claim, Request& request,
                                          const policy::Decision& decision) const {
  if (!decision.allows_run()) return Outcome{.status = Status::kDenied, .reason = *decision.denial};
  if (claim.attempt > max_attempts_) {
    return Outcome{.status = Status::kInterrupted,
                   .reason = fmt::format("A worker was lost in each of {} attempts to run this job.", max_attempts_)};
  }
  return load_uploads(request, decision.limits, stages_.files);
}

executor::Job Pipeline::job_for(const Request& request, const policy::Decision& decision) const {
  executor::Job job{request.language, request.code, request.stdin_text, request.files, decision.limits, {}};
  for (const std::string& name : request.secrets) job.environment.emplace(name, secrets_.at(name));
  return job;
}

std::optional<auditor::Record> Pipeline::run(const Claim& claim, Request& request) const {
  const auto& [keys, scrubber, policy, backend, inbox, auditor, database, files, log] = stages_;
  const policy::Decision decision = policy.review(request);
  const auto job_scrubber = scrubber.given(secrets_given(request, decision));
  Reporter reporter(stages_, *job_scrubber, claim.key.agent_id);
  const std::optional<Outcome> refusal = obstacle(claim, request, decision);
  auditor::Admission admission = reporter.admit(request, decision);
  admission.configuration = auditor.configuration();
  if (refusal) return auditor.refuse(claim, admission, reporter.report(*refusal));

  const auto attempt = auditor.begin(claim, admission, confinement_);  // durable before anything runs
  if (!attempt) return std::nullopt;
  Capture capture(*job_scrubber, output_capacity(decision.limits));
  Outcome outcome = backend.run(job_for(request, decision), capture);
  capture.finish();
  hint_at_open_files(outcome, capture.err.excerpt(), decision.limits);
  const auditor::Report report = reporter.report(outcome, capture);
  log.info("job ended", {claim.key, {"status", report.status}});
  return auditor.finish(*attempt, report);
}

std::optional<auditor::Record> Pipeline::give_up(const Claim& claim) const {
  const auto report = Reporter(stages_, stages_.scrubber, claim.key.agent_id)
                          .report({.status = Status::kError,
                                   .reason = "The stored request could not be read. Send it under a new id."});
  stages_.log.error("a stored request could not be read", {claim.key});
  return stages_.auditor.refuse(claim, {}, report);
}

}  // namespace glovebox::pipeline
