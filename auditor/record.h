// The record and its format, which docs/audit-formats.md specifies.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "core/keyring.h"
#include "core/names.h"
#include "store/database.h"

namespace glovebox::auditor {

inline constexpr int kFormatVersion = 1;
inline constexpr std::size_t kHashBytes = 32;
inline constexpr std::size_t kSaltBytes = 16;

enum class Kind {
  kStarted,
  kFinished,
  kRejected,
  kExport,
  kLost,
  kCancel,
  // These are signed, with a key that the database never sees.
  kKeyRing,
  kWorkerStarted,
  kWorkerStopped,
  kConfiguration,
  kHeartbeat,
  kVerification,
  kRestore,
  kErasure,
  kHold,
  kRelease,
  kHeld,
  kApproval,
  kVeto,
  kAgentKey,
  kRevocation,
  kView,
};
constexpr auto names_of(Kind /*tag*/) {
  return names("started", "finished", "rejected", "export", "lost", "cancel", "key_ring", "worker_started",
               "worker_stopped", "configuration", "heartbeat", "verification", "restore", "erasure", "hold", "release",
               "held", "approval", "veto", "agent_key", "revocation", "view");
}
constexpr bool needs_signature(Kind kind) { return kind >= Kind::kKeyRing; }

struct Payload {
  std::string salt;
  std::string content;
};
using Payloads = std::map<std::string, Payload, std::less<>>;

// A record but for its place in the chain. Made before the head is locked, so that little is left to do under it.
struct Draft {
  Kind kind = Kind::kStarted;
  std::string tail;  // the end of the body: its facts and its payloads' digests
  Payloads payloads;
  const KeyRing* signer = nullptr;
};

struct Record {
  std::int64_t seq = 0;
  std::string hash;
  std::string body;
  Payloads payloads;
};

// `facts` is a JSON object. Empty contents make no payload. A kind that is signed needs a `signer`, which must outlive
// the draft.
Draft make_draft(Kind kind, std::string_view facts, std::map<std::string, std::string> contents,
                 const KeyRing* signer = nullptr);
Record place(Draft draft, std::int64_t seq, std::string_view previous_hash, std::int64_t time_us);

// A signature covers the record's place too, so it cannot be used again.
Signed check_signature(std::string_view body, const PublicKeys& keys);
// Whether it is of that kind, was signed for its place by one of `keys`, and has no payload but those that were.
bool is_signed_as(const Record& record, Kind kind, const PublicKeys& keys);

std::string hash_of(std::string_view body);
std::string digest_of(const Payload& payload);  // in hex
std::string alert_id(const Record& record, std::size_t finding);

// Those of the records that exist, with their payloads.
std::map<std::int64_t, Record> load_records(store::Transaction& transaction, std::span<const std::int64_t> seqs);

}  // namespace glovebox::auditor
