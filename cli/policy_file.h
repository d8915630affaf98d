// glovebox.toml as the source of policy: at the start, and each time that it changes.
#pragma once

#include "cli/settings.h"
#include "pipeline/reloader.h"

namespace glovebox::cli {

struct PolicyFile {
  pipeline::LoadedPolicy first;
  pipeline::PolicySource source;  // takes `[profiles]` and `[agents]` from a later text, and keeps the rest
};

// Borrows the scrubber and the log. Throws Failure if the profiles are not valid.
PolicyFile open_policy_file(const Settings& settings, const Flags& flags, const pipeline::Stages& stages);

}  // namespace glovebox::cli
