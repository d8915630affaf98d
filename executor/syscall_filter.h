#pragma once

#include <string>
#include <string_view>

namespace glovebox::executor {

// The seccomp denylist as a BPF program, so that a job only has to install it. If `observed`, denied calls and those
// that connect, send or execute are handed to a listener, which must refuse the first sort. Throws ControlFailure.
std::string compile_syscall_filter(bool observed);

std::string system_call_name(int number);

// The error that a denied call gives, observed or not.
int denial_error(std::string_view call);

}  // namespace glovebox::executor
