#include "auditor/auditor.h"

#include "auditor/drafts.h"
#include "store/keys.h"

namespace glovebox::auditor {

std::map<RequestKey, RecordedOutcome> find_outcomes(store::Transaction& transaction, std::span<const RequestKey> keys) {
  std::map<RequestKey, RecordedOutcome> outcomes;
  if (keys.empty()) return outcomes;
  for (const store::Row& row : transaction.query(R"(
      SELECT agent_id, request_id, seq, request_digest
      FROM audit.outcome_rows JOIN unnest($1::text[], $2::text[]) AS wanted (agent_id, request_id)
      USING (agent_id, request_id))",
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

std::optional<Record> Auditor::finish(const Attempt& attempt, const Report& report) {
  return submit(attempt.claim_, draft_finished(worker_, attempt.claim_, attempt.admission_, report, false));
}

std::optional<Record> Auditor::refuse(const Claim& claim, const Admission& admission, const Report& report) {
  return submit(claim, draft_finished(worker_, claim, admission, report, true));
}

Record Auditor::reject(Appender& appender, const Rejection& rejection) const {
  Record record = appender.append(draft_rejected(worker_, rejection));
  if (rejection.key && rejection.origin) appender.publish_result(record.seq);
  return record;
}

std::optional<Record> Auditor::submit(const Claim& claim, Draft draft) {
  Entry entry{claim, PreparedDraft(std::move(draft))};
  group_.submit(entry);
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
    const std::int64_t row = entry->claim.row;
    if (entry->draft.kind() == Kind::kStarted) {
      if (standing.contains(row)) entry->record = appender.append(entry->draft);
    } else if (const auto awaited = closed.find(row); awaited != closed.end()) {
      entry->record = appender.append(entry->draft);
      for (std::int64_t i = 0; i < awaited->second; ++i) appender.publish_result(entry->record->seq);
    }
  }
}

}  // namespace glovebox::auditor
