// Judgements of a value that only its context suggests is a secret. Each takes time linear in the value.
#pragma once

#include <string_view>

namespace glovebox::scrubber {

// Whether it stands in for a secret: `${VAR}`, `<your-key>`, `%s`, `********`, `None`.
bool is_placeholder(std::string_view value);

// As `1.2.3`, `v1.2.3-beta` or `^4.0`.
bool is_version(std::string_view value);

}  // namespace glovebox::scrubber
