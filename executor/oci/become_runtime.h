#pragma once

#include "executor/confine/confine.h"

namespace glovebox::executor {

// In place of `confine`: joins the sandbox, writes a bundle, and execs the OCI runtime as root of a user namespace that
// holds the job's id alone. The report socket is its stdin, and so the container's. Returns only by throwing.
void become_oci_runtime(const Confinement& confinement, std::span<const Fd> fds);

}  // namespace glovebox::executor
