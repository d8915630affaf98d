#include "executor/cgroup/systemd_scope.h"

#include <unistd.h>

#include <thread>

#include "core/crypto.h"
#include "core/encoding.h"
#include "core/files.h"
#include "executor/child_process.h"

namespace glovebox::executor {
namespace {

constexpr const char* kBusctl = "/usr/bin/busctl";
constexpr std::chrono::seconds kPatience{10};

bool ask_for_scope(const std::string& scope, pid_t pid) {
  std::vector<std::string> command = {kBusctl, ::geteuid() == 0 ? "--system" : "--user", "call"};
  const auto add = [&](std::initializer_list<std::string> words) { command.insert(command.end(), words); };
  add({"org.freedesktop.systemd1", "/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager"});
  add({"StartTransientUnit", "ssa(sv)a(sa(sv))", scope, "fail", "3"});
  add({"PIDs", "au", "1", std::to_string(pid)});
  add({"Delegate", "b", "true"});
  add({"CollectMode", "s", "inactive-or-failed"});
  add({"0"});  // no auxiliary units
  return ChildProcess(command, {fmt::format("XDG_RUNTIME_DIR=/run/user/{}", ::geteuid())}).succeeds_within(kPatience);
}

// The call only queues the work.
bool arrives_in(const std::string& scope, pid_t pid) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (or_throw(read_file(fmt::format("/proc/{}/cgroup", pid))).find(scope) == std::string::npos) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

}  // namespace

bool host_runs_systemd() { return ::access("/run/systemd/system", F_OK) == 0; }

bool enter_delegated_scope(pid_t pid) {
  if (!host_runs_systemd() || ::access(kBusctl, X_OK) != 0) return false;
  const std::string scope = fmt::format("glovebox-{}.scope", to_hex(random_bytes(8)));
  return ask_for_scope(scope, pid) && arrives_in(scope, pid);
}

}  // namespace glovebox::executor
