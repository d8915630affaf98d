#include "executor/confine/root.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <filesystem>
#include <map>
#include <set>

#include "core/embedded.h"
#include "executor/confine/system.h"

namespace glovebox::embedded {
std::span<const EmbeddedFile> python_support();
std::span<const EmbeddedFile> retry_library();
std::span<const EmbeddedFile> stat_library();
}  // namespace glovebox::embedded

namespace glovebox::executor {
namespace {

namespace fs = std::filesystem;

constexpr Control kRoot = Control::kReadOnlyRoot;

// Where the new root is put together. Any folder that every host has would do.
constexpr const char* kStage = "/tmp";

// A piece of the host: a detached copy of its mounts, or else the text of a link.
struct Piece {
  Fd tree;
  fs::path link;
};

// By path, so that a folder comes before what is in it.
using Pieces = std::map<fs::path, Piece>;

Piece copy_read_only(const std::string& path, std::uint64_t attributes) {
  const std::string action = fmt::format("mount {}", path);
  Fd tree(must(::open_tree(AT_FDCWD, path.c_str(), OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE), action, kRoot));
  mount_attr change{.attr_set = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID | attributes};
  must(::mount_setattr(tree.get(), "", AT_EMPTY_PATH | AT_RECURSIVE, &change, sizeof change), action, kRoot);
  return {.tree = std::move(tree)};
}

// Skipped if it is absent. A link stays a link.
void take(Pieces& pieces, const fs::path& place, const fs::path& source) {
  std::error_code absent;
  const fs::file_status status = fs::symlink_status(source, absent);
  if (fs::is_symlink(status)) {
    pieces[place].link = fs::read_symlink(source);
  } else if (fs::exists(status)) {
    pieces[place] = copy_read_only(source, MOUNT_ATTR_NODEV);
  }
}

// All of an image but what a sandbox has of its own. No link of the image is followed, since it would lead to the host.
void take_image(Pieces& pieces, const fs::path& image, const fs::path& folder) {
  static const std::set<fs::path> kOwn = {
      "/proc",        "/sys",        "/dev",       "/tmp",       kJobFolder,           kJobHome,
      kSupportFolder, "/etc/passwd", "/etc/group", "/etc/hosts", "/etc/nsswitch.conf", "/etc/ld.so.preload"};
  for (const fs::directory_entry& entry : fs::directory_iterator(image / folder.relative_path())) {
    const fs::path place = folder / entry.path().filename();
    if (place == "/etc" || place == "/home") {
      if (fs::is_directory(entry.symlink_status())) take_image(pieces, image, place);
    } else if (!kOwn.contains(place)) {
      take(pieces, place, entry.path());
    }
  }
}

Pieces gather_for_job(const LauncherPlan& plan) {
  Pieces pieces;
  if (!plan.container.image_folder.empty()) {
    take_image(pieces, plan.container.image_folder, "/");
    return pieces;
  }
  for (const std::string& path : plan.system_mounts) take(pieces, path, path);
  for (const std::string& path : plan.mounts) pieces[path] = copy_read_only(path, MOUNT_ATTR_NODEV);
  return pieces;
}

// An OCI runtime sees little more of the host than its job does.
Pieces gather_for_runtime(const ContainerPlan& plan) {
  Pieces pieces;
  for (const char* path : {"/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache", "/dev/tty"}) {
    take(pieces, path, path);
  }
  pieces[plan.command.front()] = copy_read_only(plan.command.front(), MOUNT_ATTR_NODEV);
  return pieces;
}

void add_devices(Pieces& pieces) {
  for (const char* device : {"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}) {
    pieces[device] = copy_read_only(device, MOUNT_ATTR_NOEXEC);
  }
  pieces["/dev/fd"].link = "/proc/self/fd";
  pieces["/dev/stdin"].link = "/proc/self/fd/0";
  pieces["/dev/stdout"].link = "/proc/self/fd/1";
  pieces["/dev/stderr"].link = "/proc/self/fd/2";
}

void write_new_file(const fs::path& path, std::string_view content, mode_t mode = 0644) {
  const Fd file(must(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode),
                     fmt::format("create {}", path.string()), kRoot));
  write_all(file.get(), content);
}

void lay_out_skeleton() {
  for (const fs::path folder : {"/etc", "/proc", "/tmp", "/dev/shm", kJobFolder, kJobHome, kSupportFolder}) {
    fs::create_directories(folder.relative_path());
  }
  write_new_file("etc/passwd", fmt::format("sandbox:x:{0}:{0}::{1}:/bin/bash\nnobody:x:65534:65534::/:/bin/false\n",
                                           kJobId, kJobHome));
  write_new_file("etc/group", fmt::format("sandbox:x:{}:\nnogroup:x:65534:\n", kJobId));
  write_new_file("etc/hosts", fmt::format("127.0.0.1 localhost {}\n::1 localhost\n", kHostName));
  write_new_file("etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n");
  for (const EmbeddedFile& file : embedded::python_support()) {
    write_new_file(fs::path(kSupportFolder).relative_path() / file.name, file.content);
  }
}

void preload(const EmbeddedFile& library) {
  const fs::path path = fs::path(kSupportFolder) / library.name;
  write_new_file(path.relative_path(), library.content);
  write_new_file("etc/ld.so.preload", path.string() + "\n");
}

void attach(const fs::path& path, const Piece& piece) {
  const fs::path place = path.relative_path();
  const bool present = fs::exists(fs::symlink_status(place));
  if (!present && place.has_parent_path()) fs::create_directories(place.parent_path());
  if (!piece.tree) {
    if (!present) fs::create_symlink(piece.link, place);
    return;
  }
  const std::string action = fmt::format("mount {}", path.string());
  if (!present) {
    struct stat status{};
    must(::fstat(piece.tree.get(), &status), action, kRoot);
    must(S_ISDIR(status.st_mode) ? ::mkdir(place.c_str(), 0755) : ::mknod(place.c_str(), S_IFREG | 0644, 0), action,
         kRoot);
  }
  must(::move_mount(piece.tree.get(), "", AT_FDCWD, place.c_str(), MOVE_MOUNT_F_EMPTY_PATH), action, kRoot);
}

// In the working folder.
void lay_out_job_root(const LauncherPlan& plan, const Pieces& pieces) {
  lay_out_skeleton();
  if (plan.container.own_kernel) {
    preload(embedded::stat_library().front());
  } else if (plan.controls.has(Control::kObservation)) {
    preload(embedded::retry_library().front());
  }
  for (const auto& [path, piece] : pieces) attach(path, piece);
}

void lay_out_oci_root(const LauncherPlan& plan, const Pieces& for_runtime, const Pieces& for_job) {
  const fs::path container = fs::path(kContainerRoot).relative_path();
  lay_out_skeleton();
  for (const fs::path folder : {kContainerRoot, kBundleFolder, "/sys/fs/cgroup"}) {
    fs::create_directories(folder.relative_path());
  }
  for (const auto& [path, piece] : for_runtime) attach(path, piece);
  must(::chdir(container.c_str()), "enter the container's root", kRoot);
  lay_out_job_root(plan, for_job);
  write_new_file(fs::path(kContainerInit).relative_path(), plan.container.init, 0755);
  must(::chdir(".."), "leave the container's root", kRoot);
}

void leave_the_host() {
  must(::syscall(SYS_pivot_root, ".", "."), "change the root", kRoot);
  must(::umount2(".", MNT_DETACH), "detach the host's files", kRoot);
  must(::chdir("/"), "enter the new root", kRoot);
  mount_attr read_only{.attr_set = MOUNT_ATTR_RDONLY};
  must(::mount_setattr(AT_FDCWD, "/", 0, &read_only, sizeof read_only), "make the root read-only", kRoot);
}

}  // namespace

void mount_proc(const char* target) {
  must(::mount("proc", target, "proc", MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC, "hidepid=ptraceable"),
       "mount a new /proc", Control::kPrivateProc);
}

void mount_proc_for_runtime(const char* target) {
  must(::mount("proc", target, "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr), "mount a new /proc",
       Control::kPrivateProc);
}

void enter_runtime_root(const LauncherPlan& plan) {
  must(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "make mounts private");
  Pieces for_job = gather_for_job(plan);
  Pieces for_runtime = plan.is_oci() ? gather_for_runtime(plan.container) : Pieces();
  add_devices(plan.is_oci() ? for_runtime : for_job);
  // gVisor remounts its root without these flags, which it may not clear. No device or set-id file is written here.
  const unsigned long flags = plan.container.own_kernel ? 0 : MS_NOSUID | MS_NODEV;
  must(::mount("root", kStage, "tmpfs", flags, "mode=755"), "mount the new root", kRoot);
  must(::chdir(kStage), "enter the new root", kRoot);
  // The kernel lets a sandbox mount its own proc only where one is in full view already.
  if (plan.is_oci()) {
    lay_out_oci_root(plan, for_runtime, for_job);
    mount_proc_for_runtime("proc");
  } else {
    lay_out_job_root(plan, for_job);
    if (plan.controls.has(Control::kPrivateProc)) mount_proc("proc");
  }
  leave_the_host();
}

}  // namespace glovebox::executor
