// The templates in which a rule gives its samples and near misses.
#pragma once

#include <string>
#include <string_view>

#include "core/text.h"

namespace glovebox::scrubber {

struct FilledTemplate {
  std::string text;
  ByteRange secret;  // what `<<` and `>>` enclosed; empty if they were absent
};

// Fills each `{alphabet:length}`, in the same way at every start. Other braces stand for themselves.
FilledTemplate fill_template(std::string_view pattern);

}  // namespace glovebox::scrubber
