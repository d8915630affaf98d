#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <set>

#include "executor/job_folder.h"

namespace glovebox::executor {
namespace {

// Empty unless the path is relative, normalised, and within what a folder can hold.
std::vector<std::string> names_in(std::string_view path) {
  std::vector<std::string> names;
  for (std::size_t begin = 0; begin <= path.size();) {
    const std::size_t end = std::min(path.find('/', begin), path.size());
    const std::string_view name = path.substr(begin, end - begin);
    const bool plain = !name.empty() && name != "." && name != ".." && name.find('\0') == std::string_view::npos;
    if (!plain || name.size() > NAME_MAX || names.size() > kMaxFolderDepth) return {};
    names.emplace_back(name);
    begin = end + 1;
  }
  return names;
}

// Returns 0, or the error that stopped it. A full disk is expected here, so this is not `write_all`.
int write_content(int file, std::string_view content) {
  while (!content.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(file, content.data(), content.size()));
    if (count < 0) return errno;
    content.remove_prefix(static_cast<std::size_t>(count));
  }
  return 0;
}

class Placer {
 public:
  Placer(int folder, const Limits& limits, const Identity& owner) : folder_(folder), limits_(limits), owner_(owner) {}

  [[nodiscard]] std::optional<Outcome> place(std::string_view path, std::string_view content) const {
    return place(path, [&](int parent, const std::string& name) {
      const Fd file = open_as_job(parent, name, kNewFile, 0644);
      return file ? write_content(file.get(), content) : errno;
    });
  }

  // Its owner can always read it, so that the worker need not change a mode that it is to keep.
  [[nodiscard]] std::optional<Outcome> place(const Node& node) const {
    return place(node.path, [&](int parent, const std::string& name) {
      if (const int error = create(parent, name, node); error != 0) return error;
      const timespec modified{node.modified_s, node.modified_ns};
      ::utimensat(parent, name.c_str(), std::array{modified, modified}.data(), AT_SYMLINK_NOFOLLOW);
      return 0;
    });
  }

 private:
  static constexpr int kNewFile = O_WRONLY | O_CREAT | O_EXCL;

  // Makes the last name of a path in its folder. Returns 0, or the error that stopped it.
  using Maker = std::function<int(int parent, const std::string& name)>;

  [[nodiscard]] std::optional<Outcome> place(std::string_view path, const Maker& make) const {
    const std::vector<std::string> names = names_in(path);
    if (names.empty()) {
      return invalid(fmt::format("The file path \"{}\" must be relative, without \"..\", and at most {} folders deep.",
                                 path, kMaxFolderDepth));
    }
    const int error = descend(names, make);
    if (error == EEXIST || error == ENOTDIR || error == ELOOP) {
      return invalid(fmt::format("The file path \"{}\" collides with another file or with the job's code.", path));
    }
    if (error == ENOSPC) return too_large(has_inodes() ? Limit::kDisk : Limit::kInodes);
    if (error != 0) throw_errno("cannot write an input file", error);
    return std::nullopt;
  }

  [[nodiscard]] bool has_inodes() const {
    struct statfs disk{};
    return ::fstatfs(folder_, &disk) != 0 || disk.f_bfree == 0 || disk.f_ffree > 0;
  }

  static Outcome invalid(std::string reason) { return {.status = Status::kInvalid, .reason = std::move(reason)}; }

  [[nodiscard]] Outcome too_large(Limit limit) const {
    return {.status = Status::kLimitExceeded,
            .reason = fmt::format("The code and files do not fit in the job's folder ({} is {}).", name_of(limit),
                                  limits_.*field_of(limit)),
            .limit_hit = limit};
  }

  // The mode is set outright, so that the worker's umask does not show in the job.
  [[nodiscard]] Fd open_as_job(int parent, const std::string& name, int flags, mode_t mode) const {
    Fd opened(::openat(parent, name.c_str(), flags | O_NOFOLLOW | O_CLOEXEC, mode));
    if (opened && (::fchmod(opened.get(), mode) != 0 || ::fchown(opened.get(), owner_.uid, owner_.gid) != 0)) {
      throw_errno("cannot give the job its files");
    }
    return opened;
  }

  [[nodiscard]] Fd enter(int parent, const std::string& name) const {
    if (::mkdirat(parent, name.c_str(), 0755) == 0) return open_as_job(parent, name, O_RDONLY | O_DIRECTORY, 0755);
    return Fd(errno == EEXIST ? ::openat(parent, name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1);
  }

  [[nodiscard]] int descend(std::span<const std::string> names, const Maker& make) const {
    Fd inner;
    int parent = folder_;
    for (const std::string& name : names.first(names.size() - 1)) {
      Fd next = enter(parent, name);
      if (!next) return errno;
      inner = std::move(next);
      parent = inner.get();
    }
    return make(parent, names.back());
  }

  [[nodiscard]] int create(int parent, const std::string& name, const Node& node) const {
    const mode_t mode = node.mode & ACCESSPERMS;
    switch (node.kind) {
      case Node::Kind::kFolder: {
        const Fd folder = enter(parent, name);
        return folder && ::fchmod(folder.get(), mode | S_IRWXU) == 0 ? 0 : errno;
      }
      case Node::Kind::kLink:
        if (::symlinkat(node.content.c_str(), parent, name.c_str()) != 0) return errno;
        return ::fchownat(parent, name.c_str(), owner_.uid, owner_.gid, AT_SYMLINK_NOFOLLOW) == 0 ? 0 : errno;
      case Node::Kind::kFile:
        break;
    }
    const Fd file = open_as_job(parent, name, kNewFile, mode | S_IRUSR);
    return file ? write_content(file.get(), node.content) : errno;
  }

  int folder_;
  const Limits& limits_;
  const Identity& owner_;
};

}  // namespace

std::optional<Outcome> place_inputs(int folder, const Job& job, std::string_view source_file, const Identity& owner) {
  const Placer placer(folder, job.limits, owner);
  if (auto refusal = placer.place(source_file, job.code)) return refusal;
  std::set<std::string_view> inputs;
  for (const InputFile& file : job.files) {
    if (auto refusal = placer.place(file.path, file.content)) return refusal;
    inputs.insert(file.path);
  }
  if (job.workspace == nullptr) return std::nullopt;
  for (const Node& node : *job.workspace) {
    const bool replaced = node.kind != Node::Kind::kFolder && inputs.contains(node.path);
    if (replaced || is_hidden_by(source_file, node.path)) continue;
    if (auto refusal = placer.place(node)) return refusal;
  }
  return std::nullopt;
}

void place_in_home(int disk, std::span<const InputFile> files, const Identity& owner) {
  const Fd home(::openat(disk, kJobHomeOnDisk, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!home) throw_errno("cannot open the job's home");
  const Limits unnamed;  // no refusal is passed on
  const Placer placer(home.get(), unnamed, owner);
  for (const InputFile& file : files) {
    if (placer.place(file.path, file.content)) return;
  }
}

}  // namespace glovebox::executor
