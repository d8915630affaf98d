#include "auditor/auditor.h"

#include <array>

#include "auditor/bursts.h"
#include "auditor/drafts.h"
#include "store/keys.h"

namespace glovebox::auditor {
namespace {

// For jobs of a backlog. Starts come together from one claim, and outcomes go with the next of those.
constexpr std::chrono::milliseconds kStartLinger{5};
constexpr std::chrono::milliseconds kFinishLinger{70};

}  // namespace

std::map<RequestKey, RecordedOutcome> find_outcomes(store::Transaction& transaction, std::span<const RequestKey> keys) {
  std::map<RequestKey, RecordedOutcome> outcomes;
  if (keys.empty()) return outcomes;
  for (const store::Row& row : transaction.query(R"(
      SELECT agent_id, request_id, seq, request_digest
      FROM audit.outcome_rows JOIN unnest($1::text[], $2::text[]) AS wanted (agent_id, request_id)
      USING (agent_id, request_id) WHERE status <> 'held')",
                                                 store::key_parameters(keys))) {
    outcomes[{std::string(row.text(0)), std::string(row.text(1))}] = {row.integer(2), std::string(row.text(3))};
  }
  return outcomes;
}

Auditor::Auditor(store::Database& database, store::ClaimLedger& claims, std::string worker, store::Patience patience)
    : claims_(claims),
      worker_(std::move(worker)),
      journal_(database, std::move(patience)),
      group_([this](std::span<Entry* const> entries) {
        journal_.write([&](Appender& appender) { append_all(appender, entries); });
      }) {}

std::optional<Attempt> Auditor::begin(const Claim& claim, const Admission& admission, const Confinement& confinement) {
  if (!submit(claim, draft_started(worker_, claim, admission, confinement))) return std::nullopt;
  return Attempt(claim, admission);
}

std::optional<Record> Auditor::finish(const Attempt& attempt, const Report& report, const Alongside& alongside) {
  return conclude(attempt.claim_, attempt.admission_, report, false, alongside);
}

std::optional<Record> Auditor::refuse(const Claim& claim, const Admission& admission, const Report& report) {
  return conclude(claim, admission, report, true, {});
}

// An outcome that may complete a burst shares no commit, since the count would not see the others in it.
std::optional<Record> Auditor::conclude(const Claim& claim, const Admission& admission, const Report& report,
                                        bool never_started, const Alongside& alongside) {
  const auto draft = [&](const Report& told) { return draft_finished(worker_, claim, admission, told, never_started); };
  if (!report.burst && !alongside) return submit(claim, draft(report));
  std::optional<Record> record;
  journal_.write([&](Appender& appender) {
    record.reset();
    for (const auto& [closed, awaited] : claims_.close(appender.transaction(), std::array{&claim})) {
      Report told = report;
      if (alongside) alongside(appender.transaction(), told);
      if (report.burst && completes_burst(appender, claim.key.agent_id, *report.burst)) {
        told.findings.push_back({report.burst->finding});
      }
      record = appender.append(draft(told));
      for (std::int64_t i = 0; i < awaited; ++i) appender.publish_result(record->seq);
    }
  });
  return record;
}

std::optional<Record> Auditor::hold(const Claim& claim, const Admission& admission, const Report& report,
                                    std::int64_t expires_us, const KeyRing& signer) {
  const Draft draft = draft_held(worker_, claim, admission, report, expires_us, signer);
  std::optional<Record> record;
  journal_.write([&](Appender& appender) {
    record.reset();
    // A request is held once. If its row has been made to forget that, the next claim resumes the first hold.
    const bool held_before = !find_held(appender.transaction(), {&claim.key, 1}).empty();
    const auto awaited = claims_.park(appender.transaction(), claim, held_before ? 0 : expires_us);
    if (!awaited || held_before) return;
    record = appender.append(draft);
    for (std::int64_t i = 0; i < *awaited; ++i) appender.publish_result(record->seq);
  });
  return record;
}

HeldJob Auditor::resume(const Claim& claim, const PublicKeys& signers, bool may_wait) {
  HeldJob job;
  journal_.write([&](Appender& appender) {
    job = read_held(appender.transaction(), signers, claim.key).value_or(HeldJob());
    if (job.standing == Standing::kPending && may_wait) claims_.park(appender.transaction(), claim, job.expires_us);
  });
  return job;
}

Progress Auditor::record_loss(const Claim& claim) {
  Progress progress = Progress::kNone;
  journal_.write([&](Appender& appender) {
    const store::Rows last = appender.transaction().query(R"(
        SELECT attempt, worker, seq, EXISTS (
          SELECT FROM audit.event_rows WHERE agent_id = $1 AND request_id = $2 AND kind = 'lost' AND seq > a.seq),
               controls ? $3
        FROM audit.admission_rows a WHERE agent_id = $1 AND request_id = $2 AND started ORDER BY seq DESC LIMIT 1)",
                                                          {claim.key.agent_id, claim.key.id, kEgressControl});
    if (last.empty()) return;
    progress = last[0].text(4) == "t" ? Progress::kStartedWithEgress : Progress::kStarted;
    if (last[0].text(3) == "t" || claims_.standing(appender.transaction(), std::array{&claim}).empty()) return;
    appender.append(draft_lost(claim.key, last[0].integer(0), last[0].text(1), last[0].integer(2)));
  });
  return progress;
}

Record Auditor::reject(Appender& appender, const Rejection& rejection) const {
  Record record = appender.append(draft_rejected(worker_, rejection));
  if (rejection.key && rejection.origin) appender.publish_result(record.seq);
  return record;
}

std::optional<Record> Auditor::submit(const Claim& claim, Draft draft) {
  const auto linger = draft.kind == Kind::kStarted ? kStartLinger : kFinishLinger;
  Entry entry{claim, PreparedDraft(std::move(draft))};
  group_.submit(entry, claim.unhurried ? linger : std::chrono::milliseconds(0));
  return std::move(entry.record);
}

void Auditor::append_all(Appender& appender, std::span<Entry* const> entries) {
  std::vector<const Claim*> starting;
  std::vector<const Claim*> finishing;
  for (const Entry* entry : entries)
    (entry->draft.kind() == Kind::kStarted ? starting : finishing).push_back(&entry->claim);
  const auto standing = claims_.standing(appender.transaction(), starting);
  const auto closed = claims_.close(appender.transaction(), finishing);

  for (Entry* entry : entries) {
    entry->record.reset();
    if (entry->draft.kind() == Kind::kStarted) {
      if (standing.contains(&entry->claim)) entry->record = appender.append(entry->draft);
    } else if (const auto awaited = closed.find(&entry->claim); awaited != closed.end()) {
      entry->record = appender.append(entry->draft);
      for (std::int64_t i = 0; i < awaited->second; ++i) appender.publish_result(entry->record->seq);
    }
  }
}

}  // namespace glovebox::auditor
