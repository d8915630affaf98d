// The backend that writes a runtime bundle for each job, and has an OCI runtime run it. docs/isolation.md is its
// manual.
//
// The runtime is itself started inside a sandbox, which gives it the job's cgroups, disk and empty network, and ends
// it however the worker ends. So it needs no privileges, and what escapes a container has not reached the host.
#pragma once

#include "executor/namespace_backend.h"
#include "executor/oci/settings.h"

namespace glovebox::executor {

// Unpacks the image, if there is one, beneath `image_cache`, and proves the runtime by starting a container. Throws
// Failure, with the cause and the remedy.
std::unique_ptr<Backend> make_oci_backend(const OciSettings& settings, Options options,
                                          const std::filesystem::path& image_cache);

}  // namespace glovebox::executor
