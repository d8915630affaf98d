#include "pipeline/pipeline.h"

#include "core/clock.h"
#include "ingest/parse.h"
#include "pipeline/alerting.h"
#include "pipeline/hints.h"
#include "pipeline/reporter.h"
#include "pipeline/second_opinion.h"
#include "pipeline/uploads.h"

namespace glovebox::pipeline {
namespace {

// A denied request is given nothing, and must not learn from its redactions what it could not have read.
scrubber::SecretNames secrets_given(const Request& request, const policy::Decision& decision) {
  if (decision.denial) return {};
  return {request.secrets.begin(), request.secrets.end()};
}

std::size_t output_capacity(const Limits& limits) {
  return std::min(static_cast<std::size_t>(limits.output_kb) * 1024, kMaxMessageBytes);
}

// All that is known before a run: the decision's findings, and the secrets that the reporter met in the request.
std::vector<Finding> findings_so_far(Reporter reporter) {
  std::vector<Finding> findings;
  for (auto& reported : reporter.report({.status = Status::kHeld}).findings)
    findings.push_back(std::move(reported.finding));
  return findings;
}

}  // namespace

Pipeline::Pipeline(Stages stages, std::int64_t max_attempts, std::map<std::string, std::string> secrets,
                   std::filesystem::path keyring, std::optional<policy::ReviewSettings> review)
    : stages_(stages),
      max_attempts_(max_attempts),
      secrets_(std::move(secrets)),
      keyring_(std::move(keyring)),
      confinement_{std::string(stages.backend.name()), stages.backend.controls()} {
  if (review) review_.emplace(std::move(*review), stages.scrubber);
}

std::optional<auditor::Record> Pipeline::process(const ingest::Claimed& claimed) const {
  // Past the attempt that should have recorded `interrupted`, even reading the request may be what kills workers.
  if (!claimed.message || claimed.claim.attempt > max_attempts_ + 1) return give_up(claimed.claim);
  Expected<Request> request = ingest::parse_request(*claimed.message).request;
  if (!request) return give_up(claimed.claim);
  if (!claimed.was_held) return run(claimed.claim, *request, std::nullopt);

  const Held held = stages_.auditor.resume(claimed.claim, KeyRing::load(keyring_).value_or(stages_.keys).public_keys());
  if (held->standing != auditor::Standing::kPending) return run(claimed.claim, *request, held);
  stages_.log.warning("a held job has no decision with a valid signature, and stays held", {claimed.claim.key});
  return held->record;
}

// The digest is taken again from what would run, since the inbox's own column is not signed.
std::optional<Outcome> Pipeline::unless_approved(const auditor::HeldJob& held, const Request& request) const {
  using auditor::Standing;
  if (held.standing == Standing::kRejected) {
    return Outcome{.status = Status::kDenied, .reason = fmt::format("A reviewer rejected this job: {}", held.reason)};
  }
  if (held.standing == Standing::kExpired) {
    return Outcome{.status = Status::kExpired,
                   .reason = fmt::format("This job was held, and nobody approved it by {}. Remove what it was held "
                                         "for, or ask for a review, and send it under a new id.",
                                         rfc3339(held.expires_us))};
  }
  if (held.standing == Standing::kApproved &&
      stages_.keys.matches(held.request_digest, ingest::canonical_content(request))) {
    return std::nullopt;
  }
  stages_.log.error("a held job does not match its record; run `glovebox audit verify`", {request.key});
  return Outcome{.status = Status::kError,
                 .reason = "The record of this job's hold is damaged, so it did not run. Send it under a new id."};
}

Outcome Pipeline::hold_or_deny(const Claim& claim, const policy::Decision& decision, std::int64_t until_us) const {
  if (const std::int64_t most = decision.profile->max_held; stages_.inbox.parked_of(claim.key.agent_id) >= most) {
    return {.status = Status::kDenied,
            .reason = fmt::format("{} But this agent already has {} held, which is its max_held. Send this one under "
                                  "a new id once those are decided.",
                                  *decision.hold, most)};
  }
  return {.status = Status::kHeld,
          .reason = fmt::format("{} Another result follows when a reviewer decides, or at {}. To go on without one, "
                                "change the job and send it under a new id.",
                                *decision.hold, rfc3339(until_us))};
}

// The outcome of a request that cannot run, whatever its code says. Loads the uploads of one that can.
std::optional<Outcome> Pipeline::obstacle(const Claim& claim, Request& request, const policy::Decision& decision,
                                          const Held& held) const {
  if (auto refusal = held ? unless_approved(*held, request) : std::nullopt) return refusal;
  if (decision.denial) return Outcome{.status = Status::kDenied, .reason = *decision.denial};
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

std::optional<auditor::Record> Pipeline::run(const Claim& claim, Request& request, const Held& held) const {
  const auto& [keys, scrubber, policy, profiles, backend, inbox, auditor, database, files, log] = stages_;
  const auto in_force = profiles.get();
  policy::Decision decision = policy.grant(request, in_force->profiles);
  std::optional<Outcome> refusal = obstacle(claim, request, decision, held);
  policy.inspect(request, decision);
  const auto job_scrubber = scrubber.given(secrets_given(request, decision));

  Reporter reporter(stages_, *job_scrubber, claim.key.agent_id);
  auditor::Admission admission = reporter.admit(request, decision);
  admission.configuration = in_force->configuration;
  if (held && held->decision) admission.decision = held->decision->seq;
  decision.settle(findings_so_far(reporter));
  if (review_ && !refusal && !held) {
    if (auto finding = second_opinion(*review_, admission, decision)) reporter.add(std::move(*finding));
  }

  // An approval lifts a hold, and never a denial.
  const std::int64_t until_us = now_us() + decision.profile->hold_s * 1'000'000;
  if (!refusal && decision.denial) refusal = Outcome{.status = Status::kDenied, .reason = *decision.denial};
  if (!refusal && decision.hold && !held) refusal = hold_or_deny(claim, decision, until_us);
  const auto raised = held ? std::span(held->alerts) : std::span<const auditor::RaisedAlert>();
  if (refusal) {
    const auditor::Report report = with_alerts(reporter.report(*refusal), *decision.profile, raised);
    return report.status == Status::kHeld ? auditor.hold(claim, admission, report, until_us, keys)
                                          : auditor.refuse(claim, admission, report);
  }

  const auto attempt = auditor.begin(claim, admission, confinement_);  // durable before anything runs
  if (!attempt) return std::nullopt;
  Capture capture(*job_scrubber, output_capacity(decision.limits));
  Outcome outcome = backend.run(job_for(request, decision), capture);
  capture.finish();
  hint_at_open_files(outcome, capture.err.excerpt(), decision.limits);
  const auditor::Report report = with_alerts(reporter.report(outcome, capture), *decision.profile, raised);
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
