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

}  // namespace glovebox::auditor
