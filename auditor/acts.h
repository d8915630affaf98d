// Records of what people and workers do to the log itself. Their JSON is built inside this folder.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "auditor/record.h"
#include "core/scrubbed.h"

namespace glovebox::auditor {

// Who asked for an act, and why. It becomes the payload `act`.
struct Asker {
  Scrubbed by;       // as they named themselves
  Scrubbed account;  // the user and host that ran the command
  Scrubbed reason;
};

// `facts` is a JSON object. The database's name for the caller is added to the payload. `signer` must outlive the
// draft, and may be null only for a kind that is not signed.
Draft draft_act(store::Transaction& transaction, Kind kind, std::string_view facts, const Asker& asker,
                std::map<std::string, std::string> other_payloads, const KeyRing* signer);

// The records of a kind that one of `keys` signed, oldest first, and of those only the last `most`.
std::vector<Record> signed_records(store::Transaction& transaction, Kind kind, const PublicKeys& keys,
                                   std::int64_t most = INT64_MAX);

// The form in which an erasure's fact `records` lists them: `[[first, last], ...]`, from ascending numbers.
std::string ranges_json(std::span<const std::int64_t> seqs);

}  // namespace glovebox::auditor
