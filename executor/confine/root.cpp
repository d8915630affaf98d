#include "executor/confine/root.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <filesystem>
#include <map>

#include "core/embedded.h"
#include "executor/confine/system.h"

namespace glovebox::embedded {
std::span<const EmbeddedFile> python_support();
std::span<const EmbeddedFile> retry_library();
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

Pieces gather_pieces(const LauncherPlan& plan) {
  Pieces pieces;
  for (const std::string& path : plan.system_mounts) {
    std::error_code absent;
    const fs::file_status status = fs::symlink_status(path, absent);
    if (fs::is_symlink(status)) {
      pieces[path].link = fs::read_symlink(path);
    } else if (fs::exists(status)) {
      pieces[path] = copy_read_only(path, MOUNT_ATTR_NODEV);
    }
  }
  for (const std::string& path : plan.mounts) pieces[path] = copy_read_only(path, MOUNT_ATTR_NODEV);
  for (const char* device : {"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}) {
    pieces[device] = copy_read_only(device, MOUNT_ATTR_NOEXEC);
  }
  pieces["/dev/fd"].link = "/proc/self/fd";
  pieces["/dev/stdin"].link = "/proc/self/fd/0";
  pieces["/dev/stdout"].link = "/proc/self/fd/1";
  pieces["/dev/stderr"].link = "/proc/self/fd/2";
  return pieces;
}

void write_new_file(const fs::path& path, std::string_view content) {
  const Fd file(must(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644),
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

void preload_retry_library() {
  const EmbeddedFile& library = embedded::retry_library().front();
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

void enter_runtime_root(const LauncherPlan& plan) {
  must(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "make mounts private");
  const Pieces pieces = gather_pieces(plan);
  must(::mount("root", kStage, "tmpfs", MS_NOSUID | MS_NODEV, "mode=755"), "mount the new root", kRoot);
  must(::chdir(kStage), "enter the new root", kRoot);
  lay_out_skeleton();
  if (plan.controls.has(Control::kObservation)) preload_retry_library();
  for (const auto& [path, piece] : pieces) attach(path, piece);
  // The kernel lets a sandbox mount its own proc only where one is in full view already.
  if (plan.controls.has(Control::kPrivateProc)) mount_proc("proc");
  leave_the_host();
}

}  // namespace glovebox::executor
