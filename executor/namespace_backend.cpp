#include "executor/namespace_backend.h"

#include "executor/runner_backend.h"

namespace glovebox::executor {

std::unique_ptr<Backend> make_namespace_backend(Options options) {
  Host host = survey_host(or_throw(controls_after_waivers(options.waived_controls)), options.job_uid);
  return make_runner_backend(std::string(kNamespaceBackend), std::move(host), std::move(options));
}

}  // namespace glovebox::executor
