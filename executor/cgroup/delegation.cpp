#include "executor/cgroup/delegation.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <mutex>

#include "core/files.h"
#include "core/text.h"
#include "executor/cgroup/systemd_scope.h"
#include "executor/confine/system.h"

namespace glovebox::executor {
namespace {

namespace fs = std::filesystem;

// Where a version 2 cgroup's own processes go. A process that finds itself in one uses the parent.
constexpr const char* kLeaf = "glovebox-processes";

fs::path folder_of_user(const fs::path& parent, uid_t uid) { return parent / fmt::format("glovebox-user-{}", uid); }
fs::path above_leaf(const fs::path& folder) { return folder.filename() == kLeaf ? folder.parent_path() : folder; }
bool writable(const fs::path& path) { return ::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) == 0; }

void make_cgroup(const fs::path& folder) {
  if (::mkdir(folder.c_str(), 0755) != 0 && errno != EEXIST)
    throw_errno(fmt::format("cannot make {}", folder.string()));
}

void move_to_leaf(const fs::path& folder, std::string_view pid) {
  make_cgroup(folder / kLeaf);
  if (!write_setting(AT_FDCWD, (folder / kLeaf / "cgroup.procs").c_str(), pid) && errno != ESRCH) {
    throw_errno(fmt::format("cannot move process {} within {}", pid, folder.string()));
  }
}

// The processes that keep a cgroup from sharing out controllers. The root, which has no type, is exempt.
std::string occupants(const fs::path& folder) {
  return fs::exists(folder / "cgroup.type") ? or_throw(read_file(folder / "cgroup.procs")) : "";
}

// Takes from the hierarchy the controls whose controllers its cgroup was not given, and returns them.
Controls take_unavailable(Hierarchy& hierarchy) {
  const std::string available = or_throw(read_file(hierarchy.folder / "cgroup.controllers"));
  Controls lacking;
  for (const Control control : hierarchy.controls.list()) {
    const std::string_view controller = controller_of(control, true);
    if (controller.empty() || has_word(available, controller)) continue;
    lacking.add(control);
    hierarchy.controls.remove(control);
  }
  return lacking;
}

Expected<void> check_ours(const fs::path& folder) {
  if (!writable(folder) || !writable(folder / "cgroup.procs")) {
    return fail("the cgroup {} is not delegated to this user", folder.string());
  }
  const std::string pids = occupants(folder);
  if (!pids.empty() && trim(pids) != std::to_string(::getpid())) {
    return fail("the cgroup {} is shared with other processes", folder.string());
  }
  return {};
}

bool gives_everything(Hierarchy hierarchy) {
  return check_ours(hierarchy.folder) && take_unavailable(hierarchy).empty();
}

void try_systemd_scope(Hierarchy& hierarchy, pid_t pid) {
  if (!enter_delegated_scope(pid)) return;
  for (const Hierarchy& now : hierarchies_of(pid, hierarchy.controls)) hierarchy.folder = now.folder;
}

void claim_unified(Hierarchy hierarchy, CgroupClaim& claim) {
  hierarchy.folder = above_leaf(hierarchy.folder);
  if (!gives_everything(hierarchy)) try_systemd_scope(hierarchy, ::getpid());
  if (const Expected<void> ours = check_ours(hierarchy.folder); !ours) {
    constexpr const char* kNoScope =
        ", and systemd gave no scope, for which a user needs a login and dbus-user-session";
    throw Failure(ours.error().message + (host_runs_systemd() ? kNoScope : ""));
  }
  for (const Control control : take_unavailable(hierarchy).list()) {
    claim.missing[control] =
        fmt::format("the cgroup {} has no {} controller", hierarchy.folder.string(), controller_of(control, true));
  }
  if (hierarchy.controls.empty()) return;
  if (!occupants(hierarchy.folder).empty()) move_to_leaf(hierarchy.folder, std::to_string(::getpid()));
  share_out_controllers(hierarchy);
  claim.hierarchies.push_back(std::move(hierarchy));
}

// Version 1 lets a process enter any cgroup that its user can write, so the worker need not be inside the subtree.
void claim_legacy(Hierarchy hierarchy, CgroupClaim& claim) {
  if (!writable(hierarchy.folder)) {
    const fs::path delegated = folder_of_user(hierarchy.folder, ::geteuid());
    if (!writable(delegated)) {
      throw Failure(fmt::format("the cgroup {} is not delegated to this user", hierarchy.folder.string()));
    }
    hierarchy.folder = delegated;
  }
  claim.hierarchies.push_back(std::move(hierarchy));
}

void give_to(uid_t uid, const fs::path& path) {
  if (::chown(path.c_str(), uid, static_cast<gid_t>(-1)) != 0)
    throw_errno(fmt::format("cannot give {}", path.string()));
}

uid_t owner_of(const fs::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) throw_errno(fmt::format("cannot find {}", path.string()));
  return status.st_uid;
}

uid_t user_of(pid_t pid) {
  const std::string status = or_throw(read_file(fmt::format("/proc/{}/status", pid)));
  return static_cast<uid_t>(std::stoul(status.substr(status.find("\nUid:") + 5)));
}

fs::path delegate_unified(Hierarchy hierarchy, pid_t pid, uid_t uid) {
  // Where systemd owns the tree, a unit that is not delegated lacks some controllers and may lose the others.
  if (hierarchy.folder.filename() != kLeaf) try_systemd_scope(hierarchy, pid);
  hierarchy.folder = above_leaf(hierarchy.folder);
  take_unavailable(hierarchy);
  // Those that are being moved may fork meanwhile.
  for (int round = 0; round < 10; ++round) {
    const std::string pids = occupants(hierarchy.folder);
    for (const std::string_view each : split(pids, "\n")) move_to_leaf(hierarchy.folder, each);
  }
  share_out_controllers(hierarchy);
  if (owner_of(hierarchy.folder) == uid) return hierarchy.folder;

  fs::path folder = folder_of_user(hierarchy.folder, uid);
  make_cgroup(folder);
  for (const char* file : {".", "cgroup.procs", "cgroup.threads", "cgroup.subtree_control"}) {
    give_to(uid, folder / file);
  }
  move_to_leaf(folder, std::to_string(pid));
  return folder;
}

fs::path delegate_legacy(const fs::path& own, uid_t uid) {
  if (owner_of(own) == uid) return own;
  fs::path folder = folder_of_user(own, uid);
  make_cgroup(folder);
  give_to(uid, folder);
  return folder;
}

}  // namespace

void share_out_controllers(const Hierarchy& hierarchy) {
  std::string request;
  for (const Control control : hierarchy.controls.list()) {
    const std::string_view controller = controller_of(control, true);
    if (!controller.empty()) request += fmt::format("+{} ", controller);
  }
  const fs::path file = hierarchy.folder / "cgroup.subtree_control";
  if (!request.empty() && !write_setting(AT_FDCWD, file.c_str(), request)) {
    throw_errno(fmt::format("cannot enable controllers in {}", hierarchy.folder.string()));
  }
}

CgroupClaim claim_cgroups(Controls wanted) {
  static std::mutex moving;  // the cgroup is the whole process's
  const std::lock_guard lock(moving);

  CgroupClaim claim;
  for (const Control control : kCgroupControls) {
    if (wanted.has(control)) claim.missing[control] = "no mounted cgroup hierarchy has its controller";
  }
  for (const Hierarchy& hierarchy : hierarchies_of(::getpid(), wanted)) {
    try {
      for (const Control control : hierarchy.controls.list()) claim.missing.erase(control);
      (hierarchy.unified ? claim_unified : claim_legacy)(hierarchy, claim);
    } catch (const Failure& failure) {
      for (const Control control : hierarchy.controls.list()) claim.missing[control] = failure.what();
    }
  }
  return claim;
}

std::vector<fs::path> delegate_cgroups(pid_t pid) {
  if (::geteuid() != 0) throw Failure("only root can delegate cgroups: use sudo");
  const uid_t uid = user_of(pid);
  std::vector<fs::path> folders;
  for (const Hierarchy& hierarchy : hierarchies_of(pid, Controls::all())) {
    folders.push_back(hierarchy.unified ? delegate_unified(hierarchy, pid, uid)
                                        : delegate_legacy(hierarchy.folder, uid));
  }
  if (folders.empty()) throw Failure("no cgroup hierarchy is mounted");
  return folders;
}

}  // namespace glovebox::executor
