#include "auditor/record.h"

#include <algorithm>

#include "auditor/reading.h"
#include "core/crypto.h"
#include "core/encoding.h"

namespace glovebox::auditor {
namespace {

// A checkpoint's first line has no space, so neither kind of signed text can pass for the other.
constexpr std::string_view kSignedPrefix = "glovebox record\n";
constexpr std::string_view kSignatureField = R"(,"signature":")";
constexpr std::string_view kSignatureEnd = R"("})";

}  // namespace

Signed check_signature(std::string_view body, const PublicKeys& keys) {
  const std::size_t field = body.rfind(kSignatureField);
  if (field == std::string_view::npos || !body.ends_with(kSignatureEnd)) return Signed::kBadly;
  std::string_view digits = body.substr(field + kSignatureField.size());
  digits.remove_suffix(std::min(digits.size(), kSignatureEnd.size()));
  return keys.check(std::string(kSignedPrefix).append(body.substr(0, field)), from_base64(digits).value_or(""));
}

bool is_signed_as(const Record& record, Kind kind, const PublicKeys& keys) {
  if (check_signature(record.body, keys) != Signed::kWell) return false;
  const Json body = Json::parse(record.body);
  const auto is_listed = [&](const auto& entry) {
    return entry.second.salt.size() == kSaltBytes && at(body.at("payloads"), entry.first) == digest_of(entry.second);
  };
  return body.at("seq") == record.seq && body.at("kind") == name_of(kind) &&
         std::ranges::all_of(record.payloads, is_listed);
}

std::string hash_of(std::string_view body) { return sha256({std::string_view("\0", 1), body}); }

std::string digest_of(const Payload& payload) { return to_hex(sha256({payload.salt, payload.content})); }

std::string alert_id(const Record& record, std::size_t finding) {
  return to_hex(sha256({record.hash, std::to_string(finding)})).substr(0, 32);
}

Draft make_draft(Kind kind, std::string_view facts, std::map<std::string, std::string> contents,
                 const KeyRing* signer) {
  if (needs_signature(kind) && signer == nullptr)
    throw Failure(fmt::format("a {} record needs the key ring", name_of(kind)));
  Draft draft{.kind = kind, .signer = needs_signature(kind) ? signer : nullptr};
  std::string digests;
  for (auto& [name, content] : contents) {
    if (content.empty()) continue;
    const Payload& payload = draft.payloads[name] = {random_bytes(kSaltBytes), std::move(content)};
    digests += fmt::format(R"({}"{}":"{}")", digests.empty() ? "" : ",", name, digest_of(payload));
  }
  draft.tail = fmt::format(R"("facts":{},"payloads":{{{}}}}})", facts, digests);
  return draft;
}

Record place(Draft draft, std::int64_t seq, std::string_view previous_hash, std::int64_t time_us) {
  std::string body = fmt::format(R"({{"version":{},"seq":{},"prev":"{}","time_us":{},"kind":"{}",{})", kFormatVersion,
                                 seq, to_hex(previous_hash), time_us, name_of(draft.kind), draft.tail);
  if (draft.signer != nullptr) {
    body.pop_back();
    const std::string signature = to_base64(draft.signer->sign(std::string(kSignedPrefix) + body));
    body.append(kSignatureField).append(signature).append(kSignatureEnd);
  }
  std::string hash = hash_of(body);
  return {seq, std::move(hash), std::move(body), std::move(draft.payloads)};
}

std::map<std::int64_t, Record> load_records(store::Transaction& transaction, std::span<const std::int64_t> seqs) {
  const std::vector<store::Value> wanted = {store::Array(seqs)};
  std::map<std::int64_t, Record> records;
  for (const store::Row& row :
       transaction.query("SELECT seq, hash, body FROM audit.records WHERE seq = ANY ($1::bigint[])", wanted)) {
    records[row.integer(0)] = {row.integer(0), row.bytes(1), row.bytes(2), {}};
  }
  for (const store::Row& row : transaction.query(
           "SELECT seq, name, salt, content FROM audit.payloads WHERE seq = ANY ($1::bigint[])", wanted)) {
    const auto record = records.find(row.integer(0));
    if (record != records.end()) record->second.payloads[std::string(row.text(1))] = {row.bytes(2), row.bytes(3)};
  }
  return records;
}

}  // namespace glovebox::auditor
