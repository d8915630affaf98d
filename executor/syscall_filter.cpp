// A denylist, because an allowlist breaks ordinary programs whenever a library learns a new call. It closes the
// parts of the kernel that ordinary programs do not use and that escapes do.
#include "executor/syscall_filter.h"

#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <cstdlib>
#include <memory>

#include "core/files.h"
#include "executor/confine/protocol.h"
#include "executor/confine/system.h"

namespace glovebox::executor {
namespace {

constexpr std::array kDenied = {
    // Namespaces and mounts
    "unshare", "setns", "mount", "umount", "umount2", "pivot_root", "chroot", "open_tree", "move_mount", "fsopen",
    "fsconfig", "fsmount", "fspick", "mount_setattr", "name_to_handle_at", "open_by_handle_at",
    // Reaching into other processes
    "ptrace", "process_vm_readv", "process_vm_writev", "process_madvise", "pidfd_getfd", "kcmp",
    // Large or sharp interfaces
    "bpf", "perf_event_open", "userfaultfd", "io_uring_setup", "io_uring_enter", "io_uring_register", "keyctl",
    "add_key", "request_key", "fanotify_init", "modify_ldt", "uselib",
    // Running the machine
    "init_module", "finit_module", "delete_module", "kexec_load", "kexec_file_load", "reboot", "swapon", "swapoff",
    "acct", "quotactl", "quotactl_fd", "syslog", "iopl", "ioperm", "settimeofday", "clock_settime", "vhangup"};

constexpr std::array<scmp_datum_t, 7> kNamespaceFlags = {CLONE_NEWUSER, CLONE_NEWNS,  CLONE_NEWPID,   CLONE_NEWNET,
                                                         CLONE_NEWIPC,  CLONE_NEWUTS, CLONE_NEWCGROUP};

// The kernel reads only the low half of an `int` argument, so a rule that denies one value must ignore the high half.
constexpr scmp_arg_cmp int_is(unsigned argument, scmp_datum_t value) {
  return {argument, SCMP_CMP_MASKED_EQ, 0xffffffff, value};
}

using Conditions = std::initializer_list<scmp_arg_cmp>;

class Filter {
 public:
  explicit Filter(bool observed) : observed_(observed), context_(::seccomp_init(SCMP_ACT_ALLOW), ::seccomp_release) {
    check(context_ ? 0 : -ENOMEM, "the filter");
    check(::seccomp_attr_set(context_.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS), "foreign architectures");
    check(::seccomp_attr_set(context_.get(), SCMP_FLTATR_CTL_OPTIMIZE, 2), "a binary search");
  }

  // The call does nothing, and returns `error`, when all the conditions hold.
  void answer(const char* call, int error, Conditions conditions = {}) { add(SCMP_ACT_ERRNO(error), call, conditions); }

  void observe(const char* call, Conditions conditions = {}) { add(SCMP_ACT_NOTIFY, call, conditions); }

  // Without a listener to answer it, an observed call fails too.
  void deny(const char* call, Conditions conditions = {}) {
    observed_ ? observe(call, conditions) : answer(call, denial_error(call), conditions);
  }

  [[nodiscard]] std::string compile() const {
    const Fd file(must(::memfd_create("filter", MFD_CLOEXEC), "make a file in memory"));
    check(::seccomp_export_bpf(context_.get(), file.get()), "the program");
    return or_throw(read_file(fmt::format("/proc/self/fd/{}", file.get())));
  }

 private:
  static void check(int result, std::string_view what) {
    if (result == 0) return;
    throw ControlFailure(Control::kSeccomp, fmt::format("libseccomp refuses {}: {}", what, errno_text(-result)));
  }

  void add(std::uint32_t action, const char* call, Conditions conditions) {
    check(::seccomp_rule_add_array(context_.get(), action, ::seccomp_syscall_resolve_name(call), conditions.size(),
                                   conditions.begin()),
          call);
  }

  bool observed_;
  std::unique_ptr<void, decltype(&::seccomp_release)> context_;
};

void deny_new_namespaces(Filter& filter) {
  for (const scmp_datum_t flag : kNamespaceFlags) filter.deny("clone", {{0, SCMP_CMP_MASKED_EQ, flag, flag}});
  // Its flags are in memory, where a filter cannot look. This answer makes the C library fall back to `clone`.
  filter.answer("clone3", ENOSYS);
}

// Some families, vsock above all, pay no heed to the network namespace. Routing netlink is how programs list
// interfaces.
void deny_unusual_sockets(Filter& filter) {
  for (const char* call : {"socket", "socketpair"}) {
    for (scmp_datum_t family = AF_INET + 1; family < AF_NETLINK; ++family) {
      if (family != AF_INET6) filter.deny(call, {int_is(0, family)});
    }
    filter.deny(call, {{0, SCMP_CMP_GT, AF_NETLINK}});
    filter.deny(call, {{0, SCMP_CMP_EQ, AF_NETLINK}, {2, SCMP_CMP_NE, NETLINK_ROUTE}});
  }
}

// Lowering the limit from 1 to 0 would turn piped dumps back on. Careful programs do that, so it seems to succeed.
void keep_the_core_limit(Filter& filter) {
  filter.answer("setrlimit", 0, {int_is(0, RLIMIT_CORE)});
  filter.answer("prlimit64", 0, {int_is(1, RLIMIT_CORE), {2, SCMP_CMP_NE, 0}});
}

void observe_connections_and_programs(Filter& filter) {
  for (const char* call : {"connect", "sendmmsg", "execve", "execveat"}) filter.observe(call);
  filter.observe("sendto", {{4, SCMP_CMP_NE, 0}});
  filter.observe("sendmsg", {{2, SCMP_CMP_NE, kHandOverFlags}});
  // A listener of the job's own would be asked first, and could let a denied call go on.
  constexpr scmp_datum_t kListener = SECCOMP_FILTER_FLAG_NEW_LISTENER;
  filter.answer("seccomp", EPERM, {{1, SCMP_CMP_MASKED_EQ, kListener, kListener}});
}

}  // namespace

std::string compile_syscall_filter(bool observed) {
  Filter filter(observed);
  for (const char* call : kDenied) filter.deny(call);
  deny_new_namespaces(filter);
  deny_unusual_sockets(filter);
  keep_the_core_limit(filter);
  if (observed) observe_connections_and_programs(filter);
  return filter.compile();
}

std::string system_call_name(int number) {
  const std::unique_ptr<char, decltype(&std::free)> name(::seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number),
                                                         std::free);
  return name ? name.get() : std::to_string(number);
}

int denial_error(std::string_view call) { return call.starts_with("socket") ? EAFNOSUPPORT : EPERM; }

}  // namespace glovebox::executor
