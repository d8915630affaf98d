#include "pipeline/hints.h"

#include <fmt/core.h>

#include "core/text.h"

namespace glovebox::pipeline {

void hint_at_open_files(Outcome& outcome, const Excerpt& errors, const Limits& limits) {
  constexpr std::size_t kLastWordsBytes = 4096;
  if (outcome.status != Status::kFailed) return;
  if (lower_ascii(errors.text(kLastWordsBytes).bytes()).find("too many open files") == std::string::npos) return;
  outcome.reason += fmt::format(" It reports too many open files ({} is {}). Close each when it is done with.",
                                name_of(Limit::kOpenFiles), limits.open_files);
}

}  // namespace glovebox::pipeline
