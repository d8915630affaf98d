#include "auditor/record.h"

#include "core/crypto.h"
#include "core/encoding.h"

namespace glovebox::auditor {

std::string hash_of(std::string_view body) { return sha256({std::string_view("\0", 1), body}); }

std::string digest_of(const Payload& payload) { return to_hex(sha256({payload.salt, payload.content})); }

std::string alert_id(const Record& record, std::size_t finding) {
  return to_hex(sha256({record.hash, std::to_string(finding)})).substr(0, 32);
}

Draft make_draft(Kind kind, std::string_view facts, std::map<std::string, std::string> contents) {
  Draft draft{.kind = kind};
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
