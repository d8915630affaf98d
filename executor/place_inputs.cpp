#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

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
    const std::vector<std::string> names = names_in(path);
    if (names.empty()) {
      return invalid(fmt::format("The file path \"{}\" must be relative, without \"..\", and at most {} folders deep.",
                                 path, kMaxFolderDepth));
    }
    const Fd file = create(names);
    if (!file && (errno == EEXIST || errno == ENOTDIR)) {
      return invalid(fmt::format("The file path \"{}\" collides with another file or with the job's code.", path));
    }
    if (!file && errno == ENOSPC) return too_large(Limit::kInodes);
    const int error = file ? write_content(file.get(), content) : errno;
    if (error == ENOSPC) return too_large(Limit::kDisk);
    if (error != 0) throw_errno("cannot write an input file", error);
    return std::nullopt;
  }

 private:
  static Outcome invalid(std::string reason) { return {.status = Status::kInvalid, .reason = std::move(reason)}; }

  [[nodiscard]] Outcome too_large(Limit limit) const {
    return {.status = Status::kLimitExceeded,
            .reason = fmt::format("The code and input files do not fit in the job's folder ({} is {}).", name_of(limit),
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

  // On failure, errno says why.
  [[nodiscard]] Fd create(std::span<const std::string> names) const {
    Fd inner;
    int parent = folder_;
    for (const std::string& name : names.first(names.size() - 1)) {
      if (::mkdirat(parent, name.c_str(), 0755) != 0 && errno != EEXIST) return {};
      inner = open_as_job(parent, name, O_RDONLY | O_DIRECTORY, 0755);
      if (!inner) return {};
      parent = inner.get();
    }
    return open_as_job(parent, names.back(), O_WRONLY | O_CREAT | O_EXCL, 0644);
  }

  int folder_;
  const Limits& limits_;
  const Identity& owner_;
};

}  // namespace

std::optional<Outcome> place_inputs(int folder, const Job& job, std::string_view source_file, const Identity& owner) {
  const Placer placer(folder, job.limits, owner);
  if (auto refusal = placer.place(source_file, job.code)) return refusal;
  for (const InputFile& file : job.files) {
    if (auto refusal = placer.place(file.path, file.content)) return refusal;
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
