#include "scrubber/detect/detectors.h"

namespace glovebox::scrubber {

Detector detector_named(std::string_view name) {
  if (name == "assignment") return detect_assignment;
  if (name == "cookies") return detect_cookies;
  if (name == "named-value") return detect_named_value;
  if (name == "netrc") return detect_netrc;
  if (name == "private-key") return detect_private_key;
  if (name == "random-assignment") return detect_random_assignment;
  return nullptr;
}

}  // namespace glovebox::scrubber
