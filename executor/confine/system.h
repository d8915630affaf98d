// The few kernel interfaces that the C library does not wrap, and the one way in which set-up fails.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/fd.h"
#include "executor/controls.h"

namespace glovebox::executor {

// Passes a system call's result on, or throws ControlFailure: "cannot <action>: <errno>".
int must(long result, std::string_view action, Control control = Control::kNamespaces);

// Like fork(), into new `namespaces` (CLONE_NEW*). For single-threaded callers only.
pid_t fork_into_namespaces(int namespaces);

// Like fork(), into a cgroup v2. Moving there afterwards would wait milliseconds for a system-wide lock.
// Unlike fork(), it may run no fork handlers. For single-threaded callers only.
pid_t fork_into_cgroup(int cgroup_folder);

Fd open_pidfd(pid_t pid);
void kill_by_pidfd(int pidfd) noexcept;

// True once `fd` is readable or hung up, which for a pidfd means that the process has ended.
bool wait_readable(int fd, std::chrono::milliseconds patience) noexcept;

void close_all_except(std::vector<int> kept);

// Writes a file of /proc or of a cgroup in one call. False, with errno set, if it cannot.
bool write_setting(int folder, const char* name, std::string_view value) noexcept;

// Sets the soft and the hard limit, unless the hard one is lower already.
void lower_limit(int resource, rlim_t value);

// A non-blocking listener at kDoorPort, on the loopback of the caller's network.
Fd listen_at_door();

// Blocks SIGCHLD, and gives a descriptor from which to read it.
Fd watch_children();
void unblock_signals();

// Empties every capability set, for good.
void drop_privileges();

}  // namespace glovebox::executor
