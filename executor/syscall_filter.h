#pragma once

#include <string>

namespace glovebox::executor {

// The seccomp denylist as a BPF program, so that a job only has to install it. Throws ControlFailure.
std::string compile_syscall_filter();

}  // namespace glovebox::executor
