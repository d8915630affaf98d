#include "executor/controls.h"

#include <fmt/format.h>

#include <filesystem>

#include "core/files.h"
#include "core/text.h"

namespace glovebox::executor {
namespace {

bool sysctl_is(const char* name, std::string_view value) {
  const auto content = read_file(std::filesystem::path("/proc/sys") / name);
  return content && trim(*content) == value;
}

std::string own_program() {
  std::error_code error;
  const auto path = std::filesystem::read_symlink("/proc/self/exe", error);
  return error ? "glovebox" : path.string();
}

std::string namespace_remedy() {
  if (sysctl_is("user/max_user_namespaces", "0")) return "Run `sudo sysctl user.max_user_namespaces=65536`.";
  if (sysctl_is("kernel/unprivileged_userns_clone", "0")) {
    return "Run `sudo sysctl kernel.unprivileged_userns_clone=1`.";
  }
  if (sysctl_is("kernel/apparmor_restrict_unprivileged_userns", "1")) {
    return fmt::format(
        "AppArmor restricts user namespaces. Give {} a profile with the rule `userns,`, or run "
        "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`.",
        own_program());
  }
  return "Use Linux 5.12 or later with user namespaces allowed. In Docker, add "
         "`--security-opt seccomp=unconfined --security-opt apparmor=unconfined`.";
}

std::string host_remedy(Control control) {
  switch (control) {
    case Control::kNamespaces:
    case Control::kReadOnlyRoot:
    case Control::kNoPrivileges:
      return namespace_remedy();
    case Control::kSeccomp:
      return "Use a kernel built with CONFIG_SECCOMP_FILTER.";
    case Control::kPrivateProc:
      return "Uncover the masked parts of /proc. In Docker, add `--security-opt systempaths=unconfined`.";
    case Control::kNoCoreDumps:
      return "Run `sudo sysctl kernel.core_pattern=core`.";
    case Control::kObservation:
      return "Start Glovebox outside any seccomp filter that has a listener, since a process can have only one.";
    case Control::kDecoys:
      return "Raise the sysctls fs.inotify.max_user_instances and fs.inotify.max_user_watches.";
    case Control::kMemoryLimit:
    case Control::kProcessLimit:
    case Control::kCpuTimeLimit:
    case Control::kCpuShare:
      break;
  }
  return fmt::format(
      "Run `sudo {} delegate-cgroups $$` in the shell that starts Glovebox. A systemd service needs `Delegate=yes`, "
      "and a container needs a writable /sys/fs/cgroup.",
      own_program());
}

}  // namespace

std::vector<Control> Controls::list() const {
  std::vector<Control> members;
  for (std::size_t i = 0; i < bits_.size(); ++i) {
    if (bits_.test(i)) members.push_back(static_cast<Control>(i));
  }
  return members;
}

std::vector<std::string> Controls::names() const {
  std::vector<std::string> each;
  for (const Control control : list()) each.emplace_back(name_of(control));
  return each;
}

Expected<Controls> controls_after_waivers(const std::vector<std::string>& waivers) {
  Controls controls = Controls::all();
  for (const std::string& waiver : waivers) {
    const auto control = from_name<Control>(waiver);
    if (!control || !can_be_waived(*control)) {
      const auto* first = kNames<Control>.begin() + static_cast<std::size_t>(Control::kSeccomp);
      return fail("\"{}\" is not a control that can be waived; those are {}", waiver,
                  fmt::join(first, kNames<Control>.end(), ", "));
    }
    controls.remove(*control);
  }
  if (!controls.has(Control::kSeccomp)) controls.remove(Control::kObservation);  // the filter is what observes
  return controls;
}

std::string remedy_for(Control control) {
  if (!can_be_waived(control)) return host_remedy(control);
  return fmt::format("{} To run without this control, waive \"{}\".", host_remedy(control), name_of(control));
}

}  // namespace glovebox::executor
