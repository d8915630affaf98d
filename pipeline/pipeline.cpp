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

auditor::Confinement confinement_of(const executor::Backend& backend, const policy::Profile& profile) {
  auditor::Confinement confinement{std::string(backend.name()), backend.controls(), backend.image()};
  if (profile.egress) confinement.controls.emplace_back(auditor::kEgressControl);
  return confinement;
}

std::size_t output_capacity(const Limits& limits) {
  return std::min(static_cast<std::size_t>(limits.output_kb) * 1024, kMaxMessageBytes);
}

bool is_overdue(const Request& request) { return request.deadline_us && now_us() >= *request.deadline_us; }

// All that is known before a run: the decision's findings, and the secrets that the reporter met in the request.
std::vector<Finding> findings_so_far(Reporter reporter) {
  std::vector<Finding> findings;
  for (auto& reported : reporter.report({.status = Status::kHeld}).findings)
    findings.push_back(std::move(reported.finding));
  return findings;
}

}  // namespace

Pipeline::Pipeline(Stages stages, PipelineSettings settings) : stages_(stages), settings_(std::move(settings)) {
  if (settings_.review) review_.emplace(*settings_.review, stages.scrubber);
}

std::optional<auditor::Record> Pipeline::process(const ingest::Claimed& claimed, const Tether& tether) const {
  stages_.metrics.observe(Step::kQueue, claimed.waited);
  if (claimed.claim.attempt > 1) stages_.metrics.count_retry();
  // Past the attempt that should have recorded `interrupted`, even reading the request may be what kills workers.
  if (claimed.claim.attempt > capacity().max_attempts + 1) {
    return give_up(claimed.claim, Status::kInterrupted, "Every worker that took this job was lost.");
  }
  Expected<Request> request = ingest::parse_request(claimed.message.value_or("")).request;
  if (!request) {
    return give_up(claimed.claim, Status::kError, "The stored request could not be read. Send it under a new id.");
  }
  Past past{.end = ended_already(claimed, *request)};
  if (claimed.was_held) past.held = stages_.auditor.resume(claimed.claim, settings_.signers(), /*may_wait=*/!past.end);
  if (past.end || !past.held || past.held->standing != auditor::Standing::kPending) {
    return run(claimed.claim, *request, past, tether);
  }
  stages_.log.warning("a held job has no decision with a valid signature, and stays held", {claimed.claim.key});
  return past.held->record;
}

std::optional<Outcome> Pipeline::ended_already(const ingest::Claimed& claimed, const Request& request) const {
  using auditor::Progress;
  using ingest::Halt;
  const Claim& claim = claimed.claim;
  const Progress progress = claim.attempt > 1 ? stages_.auditor.record_loss(claim) : Progress::kNone;
  const bool ran = progress != Progress::kNone;
  const std::string_view when = ran ? "after its worker was lost" : "before it started";
  if (claimed.halt == Halt::kCancelled)
    return Outcome{Status::kCancelled, fmt::format("The job was cancelled {}.", when)};

  const auto registry = stages_.agent_keys.last_read();
  if (const AgentKey* key = registry->find(claim.sender.key_id);
      claimed.halt == Halt::kRevoked || (key && key->revoked_us)) {
    return Outcome{Status::kDenied, fmt::format("The key that sent this job was revoked {}.", when)};
  }
  if (ran && (!request.retry || progress == Progress::kStartedWithEgress)) {
    return Outcome{
        Status::kInterrupted,
        "The job's worker was lost while it ran, and it may not be retried. It may have done part of its work."};
  }
  if (claimed.halt || is_overdue(request)) {
    return Outcome{Status::kExpired, fmt::format("The job's deadline passed {}. Send it under a new id.", when)};
  }
  if (claim.attempt <= capacity().max_attempts) return std::nullopt;
  return Outcome{Status::kInterrupted,
                 fmt::format("A worker was lost in each of {} attempts to run this job.", capacity().max_attempts)};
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

// The outcome of a request that cannot run, whatever its code says. Loads the files of one that can.
std::optional<Outcome> Pipeline::obstacle(Request& request, const policy::Decision& decision, const Past& past,
                                          std::optional<Workspace>& workspace) const {
  if (past.end) return past.end;
  if (auto refusal = past.held ? unless_approved(*past.held, request) : std::nullopt) return refusal;
  if (decision.denial) return Outcome{.status = Status::kDenied, .reason = *decision.denial};
  if (decision.limits.memory_mb > capacity().memory_mb) {
    return Outcome{Status::kDenied, fmt::format("limits.memory_mb is {}, above the {} that the worker has for jobs.",
                                                decision.limits.memory_mb, capacity().memory_mb)};
  }
  if (auto refusal = load_uploads(request, decision.limits, stages_.files)) return refusal;
  const auto& grant = decision.profile->workspaces;
  if (request.workspace.empty() || !grant) return std::nullopt;
  return workspace.emplace(stages_.workspaces, request, *grant).open(decision.limits);
}

// A job must not learn from its redactions what it could not have read: a credential, or anything if it is denied.
std::shared_ptr<const scrubber::Scrubber> Pipeline::scrubber_for(const Request& request,
                                                                 const policy::Decision& decision,
                                                                 std::optional<Workspace>& workspace) const {
  store::GrantedSecrets own;
  store::GrantedSecrets& readable = workspace ? workspace->secrets() : own;
  for (const std::string& name : request.secrets) {
    if (!decision.denial && !decision.profile->hides(name)) readable.emplace(name, settings_.secrets.at(name));
  }
  return scrubber_knowing(readable, settings_.secrets, stages_.scrubber);
}

Outcome Pipeline::execute(const Request& request, const policy::Decision& decision,
                          const std::optional<Workspace>& workspace, executor::OutputSink& output,
                          const std::stop_token& unwanted) const {
  const policy::Profile& profile = *decision.profile;
  executor::Job job{request.language, request.code, request.stdin_text, request.files, decision.limits};
  for (const std::string& name : request.secrets) {
    if (!profile.hides(name)) job.environment.emplace(name, settings_.secrets.at(name));
  }
  job.is_called_off = [&] { return unwanted.stop_requested() || is_overdue(request); };
  if (workspace) {
    job.workspace = &workspace->tree();
    job.workspace_mb = workspace->quota_mb();
  }
  executor::Backend& backend = stages_.backends.get(decision.backend());
  Outcome outcome = profile.egress ? proxies_.run(backend, std::move(job), *profile.egress, request.secrets, output)
                                   : backend.run(job, output);
  if (outcome.status != Status::kCancelled) return outcome;
  const bool cancelled = unwanted.stop_requested();
  outcome.status = cancelled ? Status::kCancelled : Status::kExpired;
  outcome.reason = cancelled ? "The job was cancelled while it ran." : "The job's deadline passed while it ran.";
  return outcome;
}

std::optional<auditor::Record> Pipeline::run(const Claim& claim, Request& request, const Past& past,
                                             const Tether& tether) const {
  const auto& [keys, scrubber, policy, profiles, backends, inbox, auditor, database, files, workspaces, agent_keys,
               metrics, log] = stages_;
  const Held& held = past.held;
  Stopwatch watch(metrics);
  const auto in_force = profiles.get();
  policy::Decision decision = policy.grant(request, in_force->profiles);
  std::optional<Workspace> workspace;
  std::optional<Outcome> refusal = obstacle(request, decision, past, workspace);
  policy.inspect(request, decision);
  const auto job_scrubber = scrubber_for(request, decision, workspace);

  Reporter reporter(stages_, *job_scrubber, claim.key.agent_id);
  auditor::Admission admission = reporter.admit(request, decision);
  admission.configuration = in_force->configuration;
  admission.workspace = scrubber.scrub(request.workspace);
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
  watch.lap(Step::kPolicy);
  if (refusal) {
    const auditor::Report report = with_alerts(reporter.report(*refusal), *decision.profile, raised);
    return noted(claim, report.status,
                 report.status == Status::kHeld ? auditor.hold(claim, admission, report, until_us, keys)
                                                : auditor.refuse(claim, admission, report));
  }

  decision.risky = decision.risky || held;  // the model that had it held is not asked again
  const auditor::Confinement confinement = confinement_of(backends.get(decision.backend()), *decision.profile);
  const auto attempt = auditor.begin(claim, admission, confinement);  // durable before anything runs
  if (!attempt) return std::nullopt;
  watch.lap(Step::kRecordStart);
  Capture capture(*job_scrubber, output_capacity(decision.limits));
  Outcome outcome = execute(request, decision, workspace, capture, tether.unwanted);
  watch.lap(Step::kExecute);
  capture.finish();
  hint_at_open_files(outcome, capture.err.excerpt(), decision.limits);
  const auditor::Alongside save = workspace ? workspace->close(outcome, scrubber) : nullptr;
  const auditor::Report report = with_alerts(reporter.report(outcome, capture), *decision.profile, raised);
  watch.lap(Step::kScrub);
  if (tether.on_executed) tether.on_executed();
  std::optional<auditor::Record> record = auditor.finish(*attempt, report, save);
  watch.lap(Step::kRecordFinish);
  return noted(claim, report.status, std::move(record));
}

std::optional<auditor::Record> Pipeline::noted(const Claim& claim, Status status,
                                               std::optional<auditor::Record> record) const {
  if (!record) return record;
  stages_.metrics.count(auditor::summarise(*record));
  stages_.log.info("job ended", {claim.key, {"status", status}, {"attempt", claim.attempt}, {"seq", record->seq}});
  return record;
}

std::optional<auditor::Record> Pipeline::give_up(const Claim& claim, Status status, std::string reason) const {
  const auto report = Reporter(stages_, stages_.scrubber, claim.key.agent_id).report({status, std::move(reason)});
  stages_.log.error("a stored request could not be read", {claim.key});
  return noted(claim, status, stages_.auditor.refuse(claim, {}, report));
}

}  // namespace glovebox::pipeline
