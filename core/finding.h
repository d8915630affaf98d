// What the policy and the scrubber notice about a job.
#pragma once

#include <cstdint>
#include <string>

#include "core/names.h"
#include "core/text.h"

namespace glovebox {

enum class Severity { kInfo, kLow, kMedium, kHigh, kCritical };
constexpr auto names_of(Severity /*tag*/) { return names("info", "low", "medium", "high", "critical"); }

constexpr bool is_alert(Severity severity) { return severity >= Severity::kMedium; }

// A rule that matched. It holds the rule's own words and a place, and never the job's text.
struct Finding {
  std::string rule;
  Severity severity = Severity::kInfo;
  std::string explanation;
  std::string technique;  // a MITRE ATT&CK id, or empty
  std::int64_t line = 0;  // in the code, from 1; 0 if the finding is not about the code
  ByteRange evidence;     // in the code
};

// One distinct secret that the scrubber took out of a text. It never holds the secret.
struct Secret {
  std::string rule;
  std::string fingerprint;  // keyed; empty when this entry counts secrets past the scrubber's limit on distinct ones
  std::int64_t count = 0;
  std::string name;  // of a known value that the operator configured; otherwise empty
};

}  // namespace glovebox
