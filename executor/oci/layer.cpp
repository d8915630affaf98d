#include "executor/oci/layer.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "executor/folder_reading.h"
#include "executor/oci/tar_reader.h"

namespace glovebox::executor {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kWhiteout = ".wh.";
constexpr std::string_view kOpaque = ".wh..wh..opq";
constexpr std::ptrdiff_t kDeepest = 128;

// The kernel asks for another try if anything on the host was renamed or mounted while it followed a `..`.
Fd open_within(int root, const fs::path& path, int flags) {
  open_how how{.flags = static_cast<std::uint64_t>(flags | O_CLOEXEC),
               .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
  for (int tries = 1;; ++tries) {
    Fd opened(static_cast<int>(::syscall(SYS_openat2, root, path.empty() ? "." : path.c_str(), &how, sizeof how)));
    if (opened || errno != EAGAIN || tries == 1000) return opened;
  }
}

// Relative, and empty for the root itself.
fs::path checked(const std::string& name) {
  fs::path path;
  for (const fs::path& part : fs::path(name).relative_path()) {
    if (part == "..") throw Failure(fmt::format("\"{}\" leads out of the archive", name));
    if (!part.empty() && part != ".") path /= part;
  }
  if (std::distance(path.begin(), path.end()) > kDeepest) throw Failure(fmt::format("\"{}\" is too deep", name));
  return path;
}

// One archive on its way into the root.
class Layer {
 public:
  Layer(int root, TarReader& reader) : root_(root), reader_(reader) {}

  void add(const TarEntry& entry) {
    path_ = checked(entry.path);
    if (path_.empty()) return;
    const Fd parent = make_folder(path_.parent_path());
    const std::string name = path_.filename();
    if (name == kOpaque) {
      for (const Listed& each : list_folder(parent.get())) remove_older(parent.get(), path_.parent_path() / each.name);
    } else if (name.starts_with(kWhiteout)) {
      const std::string hidden = name.substr(kWhiteout.size());
      if (hidden.empty() || hidden == "." || hidden == "..") done(-1, EINVAL);
      remove_older(parent.get(), path_.parent_path() / hidden);
    } else {
      make(parent.get(), name.c_str(), entry);
      for (fs::path each = path_; !each.empty() && own_.insert(each).second;) each = each.parent_path();
    }
  }

 private:
  int done(int result, int error = 0) const {
    if (result < 0) throw_errno(fmt::format("cannot unpack \"{}\"", path_.string()), error != 0 ? error : errno);
    return result;
  }

  // An archive need not list a folder before what is in it.
  [[nodiscard]] Fd make_folder(const fs::path& path) const {
    if (Fd folder = open_within(root_, path, O_RDONLY | O_DIRECTORY)) return folder;
    if (errno != ENOENT || path.empty()) done(-1);
    const Fd parent = make_folder(path.parent_path());
    return make_folder_in(parent.get(), path.filename().c_str());
  }

  Fd make_folder_in(int parent, const char* name) const {
    done(::mkdirat(parent, name, 0700));
    Fd folder(done(::openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)));
    done(::fchmod(folder.get(), 0755));
    return folder;
  }

  static Fd open_folder(int parent, const char* name) {
    return Fd(::openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  }

  void remove(int parent, const char* name) const {
    if (::unlinkat(parent, name, 0) == 0 || errno == ENOENT) return;
    const Fd folder = open_folder(parent, name);
    for (const Listed& each : list_folder(done(folder.get()))) remove(folder.get(), each.name.c_str());
    done(::unlinkat(parent, name, AT_REMOVEDIR));
  }

  // A whiteout hides only what lower layers made, wherever it stands in its own.
  void remove_older(int parent, const fs::path& path) const {
    if (!own_.contains(path)) return remove(parent, path.filename().c_str());
    const Fd folder = open_folder(parent, path.filename().c_str());
    if (!folder) return;
    for (const Listed& each : list_folder(folder.get())) remove_older(folder.get(), path / each.name);
  }

  void make(int parent, const char* name, const TarEntry& entry) const {
    if (entry.kind == TarEntry::Kind::kFolder && open_folder(parent, name)) return;
    remove(parent, name);
    switch (entry.kind) {
      case TarEntry::Kind::kFolder:
        make_folder_in(parent, name);
        return;
      case TarEntry::Kind::kSymbolicLink:
        done(::symlinkat(entry.target.c_str(), parent, name));
        return;
      case TarEntry::Kind::kHardLink: {
        const fs::path target = checked(entry.target);
        const Fd folder = open_within(root_, target.parent_path(), O_PATH | O_DIRECTORY);
        done(::linkat(done(folder.get()), target.filename().c_str(), parent, name, 0));
        return;
      }
      case TarEntry::Kind::kFile: {
        const Fd file(done(::openat(parent, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)));
        reader_.copy_content(file.get());
        done(::fchmod(file.get(), entry.executable ? 0755 : 0644));
        // Python takes a compiled module for stale if its source has another time.
        ::futimens(file.get(), std::array{entry.modified, entry.modified}.data());
        return;
      }
      case TarEntry::Kind::kOther:
        return;
    }
  }

  int root_;
  TarReader& reader_;
  fs::path path_;  // of the entry in hand
  std::set<fs::path> own_;
};

}  // namespace

Unpacker::Unpacker(const fs::path& root, UnpackLimits limits) : left_(limits) {
  fs::create_directory(root);
  root_.reset(::open(root.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!root_ || ::fchmod(root_.get(), 0755) != 0) throw_errno(fmt::format("cannot make {}", root.string()));
}

std::string Unpacker::apply(int archive) {
  TarReader reader(archive, left_.bytes);
  Layer layer(root_.get(), reader);
  while (const auto entry = reader.next()) {
    if (--left_.entries < 0) throw Failure("it has too many files");
    layer.add(*entry);
  }
  return reader.finish();
}

Fd open_file(const fs::path& root, const fs::path& path) {
  const Fd folder(::open(root.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  Fd file = open_within(folder.get(), path, O_RDONLY | O_NONBLOCK);
  struct stat status{};
  return file && ::fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode) ? std::move(file) : Fd();
}

}  // namespace glovebox::executor
