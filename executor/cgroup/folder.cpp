#include "executor/cgroup/folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "core/crypto.h"
#include "core/encoding.h"
#include "executor/cgroup/delegation.h"
#include "executor/confine/system.h"

namespace glovebox::executor {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kLauncherPrefix = "glovebox-jobs-";

Fd open_folder(const fs::path& folder) { return Fd(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)); }

std::vector<fs::path> children_of(const fs::path& folder) {
  std::vector<fs::path> children;
  std::error_code gone;
  for (fs::directory_iterator entry(folder, gone), end; entry != end; entry.increment(gone)) {
    if (entry->is_directory(gone)) children.push_back(entry->path());
  }
  return children;
}

}  // namespace

Cgroup::Cgroup(const Hierarchy& parent, const std::string& name) : where_(parent) {
  where_.folder /= name;
  const std::string action = fmt::format("make a cgroup in {}", parent.folder.string());
  const Control control = parent.controls.list().front();
  must(::mkdir(where_.folder.c_str(), 0755), action, control);
  fd_ = open_folder(where_.folder);
  if (!fd_ && errno != ENOENT) {
    const int cause = errno;
    ::rmdir(where_.folder.c_str());
    throw ControlFailure(control, fmt::format("cannot {}: {}", action, errno_text(cause)));
  }
}

Cgroup::~Cgroup() {
  if (fd_) remove_cgroup_tree(where_.folder);
}

Cgroup Cgroup::for_job(const Cgroup& parent, const std::string& name) { return {parent.where_, name}; }

Cgroup Cgroup::for_launcher(const Hierarchy& parent) {
  // Until it is locked, another worker's sweep may take it for stale.
  for (int attempt = 0; attempt < 100; ++attempt) {
    Cgroup cgroup(parent, fmt::format("{}{}-{}", kLauncherPrefix, ::getpid(), to_hex(random_bytes(6))));
    if (::flock(cgroup.fd(), LOCK_EX | LOCK_NB) != 0 || !fs::exists(cgroup.where_.folder)) continue;
    if (parent.unified) share_out_controllers(cgroup.where_);
    return cgroup;
  }
  throw Failure(fmt::format("cannot lock a cgroup in {}", parent.folder.string()));
}

void sweep_stale_cgroups(const fs::path& parent) {
  for (const fs::path& child : children_of(parent)) {
    if (!child.filename().string().starts_with(kLauncherPrefix)) continue;
    const Fd folder = open_folder(child);
    if (folder && ::flock(folder.get(), LOCK_EX | LOCK_NB) == 0) remove_cgroup_tree(child);
  }
}

void remove_cgroup_tree(const fs::path& folder) noexcept {
  // A process that has just died can keep its cgroup busy for a moment.
  for (int attempt = 0; attempt < 100; ++attempt) {
    if (::rmdir(folder.c_str()) == 0 || errno != EBUSY) return;
    const std::vector<fs::path> children = children_of(folder);
    for (const fs::path& child : children) ::rmdir(child.c_str());
    if (children.empty() || attempt > 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

}  // namespace glovebox::executor
