#include "pipeline/intake.h"

#include <fmt/format.h>

#include <algorithm>

#include "ingest/parse.h"

namespace glovebox::pipeline {
namespace {

using auditor::Cause;

// Even at six bytes of JSON to a byte, a dead letter fits one message.
constexpr std::size_t kMaxLetterBytes = 128 << 10;
constexpr std::size_t kMaxReasonBytes = 2048;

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

// A message as far as it can be judged without the database.
struct Intake::Candidate {
  const Incoming* message = nullptr;
  std::optional<auditor::Rejection> rejection;
  RequestKey key;
  std::string content;
  std::string digest;
  std::vector<InputFile> uploads;
};

auditor::Rejection Intake::rejection(const Incoming& message, std::optional<RequestKey> key, Cause cause,
                                     std::string_view reason) const {
  Excerpt letter(kMaxLetterBytes);
  const Scrubbed whole = stages_.scrubber.scrub(message.bytes);
  // An oversized message has been cut, perhaps inside a secret, so its end is not kept.
  letter.append(message.bytes.size() > kMaxMessageBytes ? whole.head(std::min(whole.size() / 2, kMaxLetterBytes))
                                                        : whole);
  Excerpt why(kMaxReasonBytes);
  why.append(stages_.scrubber.scrub(reason));
  return {.cause = cause,
          .reason = why.text(kMaxReasonBytes),
          .key = std::move(key),
          .origin = message.origin,
          .message = letter.text(kMaxLetterBytes),
          .truncated = whole.size() > std::min<std::size_t>(letter.total_bytes(), kMaxLetterBytes),
          .size = static_cast<std::int64_t>(message.bytes.size() + message.bytes_left_out)};
}

Intake::Candidate Intake::examine(const Incoming& message) const {
  if (message.unreadable) {
    return {&message,
            rejection(message, {}, Cause::kMalformed, "its batch is damaged, or too large once decompressed")};
  }
  const auto [key, request] = ingest::parse_request(message.bytes);
  const auto& scrubber = stages_.scrubber;
  if (key && (scrubber.holds_provider_secret(key->id) || scrubber.holds_provider_secret(key->agent_id))) {
    return {&message, rejection(message, {}, Cause::kSecretInId, "an id holds a secret, and ids are kept for ever")};
  }
  if (!request) return {&message, rejection(message, key, Cause::kMalformed, request.error().message)};
  if (!languages_.contains(request->language)) {
    // Not quoted: it has been put in lower case, in which the scrubber might not know a secret.
    const auto reason = fmt::format("\"language\" must be one of {}", fmt::join(languages_, ", "));
    return {&message, rejection(message, key, Cause::kMalformed, reason)};
  }
  std::string content = ingest::canonical_content(*request);
  std::string digest = stages_.keys.tag(Purpose::kDigest, content);
  std::vector<InputFile> uploads;
  std::ranges::copy_if(request->files, std::back_inserter(uploads),
                       [](const InputFile& file) { return !file.ref.empty(); });
  return {&message, std::nullopt, request->key, std::move(content), std::move(digest), std::move(uploads)};
}

// Outcomes are recorded under the same lock, so a key is always in exactly one of the inbox, the outcomes, or neither.
std::vector<Receipt> Intake::decide(auditor::Appender& appender, std::span<const Candidate> candidates) const {
  store::Transaction& transaction = appender.transaction();
  std::vector<RequestKey> keys;
  for (const Candidate& candidate : candidates) {
    if (!candidate.rejection) keys.push_back(candidate.key);
  }
  const auto outcomes = auditor::find_outcomes(transaction, keys);
  const auto stored = ingest::Inbox::find(transaction, keys);
  const auto held = held_answers(transaction, stored);
  std::map<RequestKey, std::string> digests;
  for (const auto& [key, row] : stored) digests[key] = row.request_digest;
  for (const auto& [key, outcome] : outcomes) digests[key] = outcome.request_digest;

  const auto reject = [&](const auditor::Rejection& rejected) {
    return Receipt{rejected.key, stages_.auditor.reject(appender, rejected).seq, rejected.reason};
  };
  std::vector<Receipt> receipts;
  std::vector<ingest::Arrival> arrivals;
  std::vector<RequestKey> repeats;
  for (const auto& [message, rejected, key, content, digest, uploads] : candidates) {
    if (rejected) {
      receipts.push_back(reject(*rejected));
    } else if (const auto lack = digests.contains(key) ? std::nullopt : missing_upload(transaction, key, uploads)) {
      receipts.push_back(reject(rejection(*message, key, Cause::kUnknownRef, *lack)));
    } else if (digests.emplace(key, digest).second) {
      arrivals.push_back({key, digest, message});
      receipts.push_back({key});
    } else if (!stages_.keys.matches(digests.at(key), content)) {
      receipts.push_back(reject(rejection(*message, key, Cause::kConflict,
                                          "this id was already used for a different request; send it under a new id")));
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
  return receipts;
}

std::vector<Receipt> Intake::admit(std::span<const Incoming> messages) const {
  std::vector<Candidate> candidates;
  candidates.reserve(messages.size());
  for (const Incoming& message : messages) candidates.push_back(examine(message));

  std::vector<Receipt> receipts;
  stages_.auditor.journal().write([&](auditor::Appender& appender) { receipts = decide(appender, candidates); });
  for (const Receipt& receipt : receipts) {
    if (receipt.rejection.empty()) continue;
    stages_.log.warning("message rejected", {{"seq", *receipt.answer}, {"reason", receipt.rejection}});
  }
  return receipts;
}

}  // namespace glovebox::pipeline
