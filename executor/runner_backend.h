#pragma once

#include "executor/host.h"
#include "executor/namespace_backend.h"

namespace glovebox::executor {

// What the backends share: a runner for each of `options.runtimes`. Throws Failure if the host lacks a control.
std::unique_ptr<Backend> make_runner_backend(std::string name, Host host, Options options);

}  // namespace glovebox::executor
