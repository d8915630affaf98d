#include "cli/custody.h"

#include "cli/asker.h"

namespace glovebox::cli {

pipeline::CustodySettings custody_settings(const Settings& settings, const Redactor& redactor,
                                           pipeline::LoadedPolicy policy) {
  return {.keyring = settings.keyring,
          .checkpoint_file = settings.checkpoint_file,
          .checkpoint_interval = std::chrono::seconds(settings.checkpoint_interval_s),
          .verify_interval = std::chrono::seconds(settings.verify_interval_s),
          .host = redactor.scrub(host_name()),
          .policy = std::move(policy)};
}

}  // namespace glovebox::cli
