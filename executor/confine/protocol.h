// What the worker and the launcher say to each other. Both are the same build, so messages are plain structs.
//
// A launcher or template is forked for every job, so it must never hold a job's data. An order therefore carries only
// numbers and descriptors, and whatever belongs to the job travels in a file that is first read after the fork.
#pragma once

#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/fd.h"
#include "executor/controls.h"

namespace glovebox::executor {

// From the worker.
struct Order {
  enum class Kind : std::int64_t {
    kSetUp,     // first, and once; carries the LauncherPlan's file, or to a container the ContainerFd descriptors
    kPrepare,   // make an empty sandbox; carries the socket for its report, whose closing ends the sandbox
    kTemplate,  // start a template; carries the TemplateFd descriptors
    kStart,     // start a confined process in a sandbox; carries the StartFd descriptors
    kRun,       // to that process, on its report socket; carries the RunFd descriptors
  };
  Kind kind = Kind::kSetUp;
  std::int64_t disk_bytes = 0;      // kPrepare
  std::int64_t inodes = 0;          // kPrepare
  std::int64_t unified_cgroup = 0;  // kStart: 1 if the last descriptor is a cgroup v2 folder
  std::int64_t door = 0;            // kPrepare: 1 if the sandbox is to listen at kDoorPort
  std::int64_t processes = 0;       // kSetUp, to a container that has to count them itself
};
static_assert(std::has_unique_object_representations_v<Order>, "padding would carry bytes of the worker's memory");

// The descriptors of a kStart order. From kFirstCgroup on come the `tasks` files of cgroup v1.
enum StartFd : std::size_t { kReportFd, kInitFd, kStdoutFd, kStderrFd, kFirstCgroupFd };

// The descriptors of a kRun order.
enum RunFd : std::size_t { kPlanFd, kStdinFd, kRunFdCount };

// The descriptors of a kTemplate order: the socket for the template's own orders, its plan, and its native module.
enum TemplateFd : std::size_t { kTemplateOrdersFd, kTemplatePlanFd, kTemplateModuleFd };

// The descriptors with which a sandbox reports that it is ready. The last comes only if it was asked for.
enum ReadyFd : std::size_t { kReadyInitFd, kReadyDiskFd, kReadyDoorFd };

// The descriptors that set a container up. The last comes only if its connections have to be bridged.
enum ContainerFd : std::size_t { kContainerPlanFd, kContainerOutFd, kContainerErrFd, kContainerBridgeFd };

// How the job's first process ended, and what it and the children that it waited for used.
struct Exit {
  int wait_status = 0;
  std::int64_t cpu_ms = 0;
  std::int64_t memory_kb = 0;
  int crowded = 0;  // not 0 if a container that counts its processes met the limit
};

// To the worker.
struct Report {
  enum class Kind {
    kReady,
    kFailed,
    kExited,
    kObserved,   // a notice from a job's process: it carries the listener of the process's filter
    kExecuting,  // another: the next exec starts the interpreter, and is not the job's doing
  };
  Kind kind = Kind::kReady;
  Control control = Control::kNamespaces;  // kFailed
  std::array<char, 512> cause{};           // kFailed; ends with NUL
  Exit exit;                               // kExited; in a template's kReady, what it has used itself

  [[nodiscard]] bool is_notice() const { return kind == Kind::kObserved || kind == Kind::kExecuting; }
};

template <typename Body>
struct Message {
  Body body;
  std::vector<Fd> fds;
};

// The flags of the one `sendmsg` that the filter lets by unobserved. They mean nothing to a local socket.
inline constexpr int kHandOverFlags = MSG_NOSIGNAL | MSG_CONFIRM | MSG_DONTROUTE | MSG_EOR;

std::pair<Fd, Fd> make_channel();

// False if the message could not be sent, as when the other end has gone.
bool send_message(int socket, const Order& order, std::span<const int> fds) noexcept;
bool send_message(int socket, const Report& report, std::span<const int> fds = {}) noexcept;
bool hand_over_listener(int socket, int listener) noexcept;
void report_failure(int socket, const std::exception& failure) noexcept;

// Unlike `sendmsg`, this does not wait to be observed.
void send_unobserved(int socket, Report::Kind kind) noexcept;

// Both block, and give nothing once the other end has gone. Descriptors are missing if the receiver has no room for
// them. A kFailed report is thrown as ControlFailure.
std::optional<Message<Order>> receive_order(int socket);
std::optional<Message<Report>> receive_report(int socket);

// Waits for a kReady report and returns it. Throws if anything else comes, or nothing.
Message<Report> await_ready(int socket);

}  // namespace glovebox::executor
