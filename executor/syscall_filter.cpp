// A denylist, because an allowlist breaks ordinary programs whenever a library learns a new call. It closes the
// parts of the kernel that ordinary programs do not use and that escapes do.
#include "executor/syscall_filter.h"

#include <linux/netlink.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <memory>

#include "core/files.h"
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

class Filter {
 public:
  Filter() : context_(::seccomp_init(SCMP_ACT_ALLOW), ::seccomp_release) {
    check(context_ ? 0 : -ENOMEM, "the filter");
    check(::seccomp_attr_set(context_.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS), "foreign architectures");
    check(::seccomp_attr_set(context_.get(), SCMP_FLTATR_CTL_OPTIMIZE, 2), "a binary search");
  }

  // The call does nothing, and returns `error`, when all the conditions hold.
  void answer(const char* call, int error, std::initializer_list<scmp_arg_cmp> conditions = {}) {
    check(::seccomp_rule_add_array(context_.get(), SCMP_ACT_ERRNO(error), ::seccomp_syscall_resolve_name(call),
                                   conditions.size(), conditions.begin()),
          call);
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

  std::unique_ptr<void, decltype(&::seccomp_release)> context_;
};

void deny_new_namespaces(Filter& filter) {
  for (const scmp_datum_t flag : kNamespaceFlags) filter.answer("clone", EPERM, {{0, SCMP_CMP_MASKED_EQ, flag, flag}});
  // Its flags are in memory, where a filter cannot look. This answer makes the C library fall back to `clone`.
  filter.answer("clone3", ENOSYS);
}

// Some families, vsock above all, pay no heed to the network namespace. Routing netlink is how programs list
// interfaces.
void deny_unusual_sockets(Filter& filter) {
  for (const char* call : {"socket", "socketpair"}) {
    for (scmp_datum_t family = AF_INET + 1; family < AF_NETLINK; ++family) {
      if (family != AF_INET6) filter.answer(call, EAFNOSUPPORT, {int_is(0, family)});
    }
    filter.answer(call, EAFNOSUPPORT, {{0, SCMP_CMP_GT, AF_NETLINK}});
    filter.answer(call, EAFNOSUPPORT, {{0, SCMP_CMP_EQ, AF_NETLINK}, {2, SCMP_CMP_NE, NETLINK_ROUTE}});
  }
}

// Lowering the limit from 1 to 0 would turn piped dumps back on. Careful programs do that, so it seems to succeed.
void keep_the_core_limit(Filter& filter) {
  filter.answer("setrlimit", 0, {int_is(0, RLIMIT_CORE)});
  filter.answer("prlimit64", 0, {int_is(1, RLIMIT_CORE), {2, SCMP_CMP_NE, 0}});
}

}  // namespace

std::string compile_syscall_filter() {
  Filter filter;
  for (const char* call : kDenied) filter.answer(call, EPERM);
  deny_new_namespaces(filter);
  deny_unusual_sockets(filter);
  keep_the_core_limit(filter);
  return filter.compile();
}

}  // namespace glovebox::executor
