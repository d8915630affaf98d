#include "pipeline/intake.h"

#include "pipeline/cancel.h"

namespace glovebox::pipeline {
namespace {

using auditor::Cause;

// Refusing here leaves the id free, so that the agent can put the file and send the same request again.
std::optional<std::string> missing_upload(store::Transaction& transaction, const RequestKey& key,
                                          std::span<const InputFile> uploads) {
  for (const InputFile& file : uploads) {
    if (store::FileStore::size(transaction, key.agent_id, file.ref)) continue;
    return fmt::format("the ref of \"{}\" is unknown, expired or another agent's; put the file again", file.path);
  }
  return std::nullopt;
}

}  // namespace

std::map<RequestKey, std::int64_t> held_answers(store::Transaction& transaction,
                                                const std::map<RequestKey, ingest::Stored>& stored) {
  std::vector<RequestKey> parked;
  for (const auto& [key, row] : stored) {
    if (row.parked) parked.push_back(key);
  }
  return auditor::find_held(transaction, parked);
}

Receipt Intake::refuse(auditor::Appender& appender, const auditor::Rejection& rejection) const {
  return {rejection.key, stages_.auditor.reject(appender, rejection).seq, rejection.reason, rejection.cause};
}

Receipt Intake::withdraw(auditor::Appender& appender, const Candidate& candidate) const {
  const ingest::Arrival& arrival = candidate.arrival;
  const auto [stopping, outcome] = cancel(appender, arrival.key, arrival.sender, arrival.message->origin);
  if (stopping || outcome) return {.key = arrival.key, .answer = outcome, .cancels = true};
  return refuse(appender, reject(stages_, candidate, Cause::kUnknownRequest, "this agent has no job with this id"));
}

// Outcomes are recorded under the same lock, so a key is always in exactly one of the inbox, the outcomes, or neither.
std::vector<Receipt> Intake::decide(auditor::Appender& appender, std::span<const Candidate> candidates) const {
  store::Transaction& transaction = appender.transaction();
  std::vector<RequestKey> keys;
  std::set<std::string> workspace_users;
  for (const Candidate& candidate : candidates) {
    if (!candidate.is_request()) continue;
    keys.push_back(candidate.arrival.key);
    if (!candidate.arrival.workspace.empty()) workspace_users.insert(candidate.arrival.key.agent_id);
  }
  const auto choked = ingest::Inbox::choked(transaction, workspace_users);
  const auto outcomes = auditor::find_outcomes(transaction, keys);
  const auto stored = ingest::Inbox::find(transaction, keys);
  const auto held = held_answers(transaction, stored);
  std::map<RequestKey, std::string> digests;
  for (const auto& [key, row] : stored) digests[key] = row.request_digest;
  for (const auto& [key, outcome] : outcomes) digests[key] = outcome.request_digest;

  std::vector<Receipt> receipts;
  std::vector<ingest::Arrival> arrivals;
  std::vector<RequestKey> repeats;
  for (const Candidate& candidate : candidates) {
    const RequestKey& key = candidate.arrival.key;
    const Incoming* message = candidate.arrival.message;
    if (candidate.rejection()) {
      receipts.push_back(refuse(appender, *candidate.rejection()));
    } else if (candidate.cancels) {
      receipts.emplace_back();
    } else if (const auto lack =
                   digests.contains(key) ? std::nullopt : missing_upload(transaction, key, candidate.uploads)) {
      receipts.push_back(refuse(appender, reject(stages_, candidate, Cause::kUnknownRef, *lack)));
    } else if (!digests.contains(key) && choked.contains({key.agent_id, candidate.arrival.workspace})) {
      const char* const reason =
          "too many jobs wait behind a held one in this workspace; send it again once that is decided";
      receipts.push_back(refuse(appender, reject(stages_, candidate, Cause::kWorkspaceHeld, reason)));
    } else if (digests.emplace(key, candidate.arrival.request_digest).second) {
      arrivals.push_back(candidate.arrival);
      receipts.push_back({key});
    } else if (!stages_.keys.matches(digests.at(key), candidate.content)) {
      const char* const reason = "this id was already used for a different request; send it under a new id";
      receipts.push_back(refuse(appender, reject(stages_, candidate, Cause::kConflict, reason)));
    } else if (const auto outcome = outcomes.find(key); outcome != outcomes.end()) {
      if (message->origin) appender.publish_result(outcome->second.seq);
      receipts.push_back({key, outcome->second.seq});
    } else {
      if (message->origin) repeats.push_back(key);
      receipts.push_back({key});
      // A repeat of a held request is told so now, and is owed the final result too.
      if (const auto hold = held.find(key); hold != held.end()) {
        if (message->origin) appender.publish_result(hold->second);
        receipts.back().answer = hold->second;
      }
    }
  }
  stages_.inbox.add(transaction, arrivals);
  ingest::Inbox::await_again(transaction, repeats);
  // Last, so that they find the requests of this same batch.
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    if (candidates[i].cancels && !candidates[i].rejection()) receipts[i] = withdraw(appender, candidates[i]);
  }
  return receipts;
}

std::vector<Receipt> Intake::admit(std::span<const Incoming> messages) const {
  Stopwatch watch(stages_.metrics);
  std::vector<Candidate> candidates;
  candidates.reserve(messages.size());
  for (const Incoming& message : messages) candidates.push_back(examine(stages_, languages_, message));

  // Signatures are checked before the chain is locked, and again under the lock only if the keys have changed.
  std::shared_ptr<const KeyRegistry> checked_with;
  const auto check_with = [&](const std::shared_ptr<const KeyRegistry>& registry) {
    if (std::exchange(checked_with, registry) == registry) return;
    for (Candidate& candidate : candidates) authenticate(stages_, *registry, signatures_required_, candidate);
  };
  check_with(stages_.agent_keys.last_read());
  std::vector<Receipt> receipts;
  stages_.auditor.journal().write([&](auditor::Appender& appender) {
    check_with(stages_.agent_keys.read(appender.transaction()));
    receipts = decide(appender, candidates);
  });
  watch.lap(Step::kIntake);

  for (const Receipt& receipt : receipts) {
    if (!receipt.cause) continue;
    stages_.metrics.count(*receipt.cause);
    const RequestKey key = receipt.key.value_or(RequestKey());
    stages_.log.warning("message rejected", {key, {"seq", *receipt.answer}, {"reason", receipt.rejection}});
  }
  return receipts;
}

}  // namespace glovebox::pipeline
