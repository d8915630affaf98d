#include "pipeline/candidate.h"

#include <fmt/format.h>

#include <algorithm>

#include "ingest/parse.h"

namespace glovebox::pipeline {
namespace {

using auditor::Cause;

// Even at six bytes of JSON to a byte, a dead letter fits one message.
constexpr std::size_t kMaxLetterBytes = 128 << 10;
constexpr std::size_t kMaxReasonBytes = 2048;

// Its digits are the sender's to choose, and could spell a secret.
std::string safe_traceparent(const Incoming& message, const scrubber::Scrubber& scrubber) {
  std::string trace = ingest::parse_traceparent(message.traceparent);
  return trace.empty() || scrubber.scrub(trace).bytes() == trace ? trace : "";
}

void take_request(const Stages& stages, const Request& request, Candidate& candidate) {
  candidate.content = ingest::canonical_content(request);
  candidate.arrival.request_digest = stages.keys.tag(Purpose::kDigest, candidate.content);
  candidate.arrival.deadline_us = request.deadline_us;
  candidate.arrival.workspace = request.workspace;
  const auto in_force = stages.profiles.get();
  const auto asked = request.limits.find(Limit::kMemory);
  candidate.arrival.memory_mb =
      asked != request.limits.end() ? asked->second : stages.policy.grant(request, in_force->profiles).limits.memory_mb;
  std::ranges::copy_if(request.files, std::back_inserter(candidate.uploads),
                       [](const InputFile& file) { return !file.ref.empty(); });
}

}  // namespace

auditor::Rejection reject(const Stages& stages, const Candidate& candidate, Cause cause, std::string_view reason) {
  const Incoming& message = *candidate.arrival.message;
  Excerpt letter(kMaxLetterBytes);
  const Scrubbed whole = stages.scrubber.scrub(message.bytes);
  // An oversized message has been cut, perhaps inside a secret, so its end is not kept.
  letter.append(message.bytes.size() > kMaxMessageBytes ? whole.head(std::min(whole.size() / 2, kMaxLetterBytes))
                                                        : whole);
  Excerpt why(kMaxReasonBytes);
  why.append(stages.scrubber.scrub(reason));
  return {.cause = cause,
          .reason = why.text(kMaxReasonBytes),
          .key = candidate.has_key ? std::optional(candidate.arrival.key) : std::nullopt,
          .origin = message.origin,
          .message = letter.text(kMaxLetterBytes),
          .truncated = whole.size() > std::min<std::size_t>(letter.total_bytes(), kMaxLetterBytes),
          .size = static_cast<std::int64_t>(message.bytes.size() + message.bytes_left_out),
          .traceparent = candidate.arrival.traceparent};
}

Candidate examine(const Stages& stages, const std::set<std::string>& languages, const Incoming& message) {
  const scrubber::Scrubber& scrubber = stages.scrubber;
  Candidate candidate{{.message = &message, .traceparent = safe_traceparent(message, scrubber)}};
  const auto refused = [&](Cause cause, std::string_view reason) {
    candidate.unusable = reject(stages, candidate, cause, reason);
    return candidate;
  };
  if (message.unreadable) return refused(Cause::kMalformed, "its batch is damaged, or too large once decompressed");
  const auto [key, request, cancels] = ingest::parse_request(message.bytes);
  if (key && (scrubber.holds_provider_secret(key->id) || scrubber.holds_provider_secret(key->agent_id))) {
    return refused(Cause::kSecretInId, "an id holds a secret, and ids are kept for ever");
  }
  candidate.has_key = key.has_value();
  candidate.arrival.key = key.value_or(RequestKey());
  candidate.cancels = cancels;
  if (!request) return refused(Cause::kMalformed, request.error().message);
  if (cancels) return candidate;
  if (!languages.contains(request->language)) {
    // Not quoted: it has been put in lower case, in which the scrubber might not know a secret.
    return refused(Cause::kMalformed, fmt::format("\"language\" must be one of {}", fmt::join(languages, ", ")));
  }
  // It is stored in the clear, and an erasure finds the workspace by the name in the record.
  if (!request->workspace.empty() && scrubber.scrub(request->workspace).bytes() != request->workspace) {
    return refused(Cause::kMalformed, "\"workspace\" holds a secret");
  }
  take_request(stages, *request, candidate);
  return candidate;
}

void authenticate(const Stages& stages, const KeyRegistry& registry, bool signature_required, Candidate& candidate) {
  const Incoming& message = *candidate.arrival.message;
  candidate.unauthenticated.reset();
  // An oversized message has been cut, so no signature fits it, and its size is the better reason.
  if (!candidate.has_key || message.bytes.size() > kMaxMessageBytes) return;
  auto sender =
      registry.authenticate(candidate.arrival.key.agent_id, message.bytes, message.signature, signature_required);
  if (!sender) candidate.unauthenticated = reject(stages, candidate, Cause::kUnauthenticated, sender.error().message);
  candidate.arrival.sender = std::move(sender).value_or(Sender());
}

}  // namespace glovebox::pipeline
