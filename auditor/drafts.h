// Sorts each entry into permanent facts and erasable payloads.
#pragma once

#include <string_view>

#include "auditor/entries.h"
#include "auditor/record.h"

namespace glovebox::auditor {

Draft draft_started(std::string_view worker, const Claim& claim, const Admission& admission,
                    const Confinement& confinement);
// With `never_started`, no `started` record tells of this attempt, so this one holds the request too.
Draft draft_finished(std::string_view worker, const Claim& claim, const Admission& admission, const Report& report,
                     bool never_started);
Draft draft_held(std::string_view worker, const Claim& claim, const Admission& admission, const Report& report,
                 std::int64_t expires_us, const KeyRing& signer);
Draft draft_rejected(std::string_view worker, const Rejection& rejection);
// `worker` is the one that was lost.
Draft draft_lost(const RequestKey& key, std::int64_t attempt, std::string_view worker, std::int64_t started_seq);
Draft draft_cancel(const RequestKey& key, const Sender& sender, const std::optional<Origin>& origin);

}  // namespace glovebox::auditor
