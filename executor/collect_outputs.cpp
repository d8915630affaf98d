// The folder is hostile but still: its job is dead. So what `fstatat` says of a name stays true, and only regular
// files and folders are ever opened. The walk is bounded by the job's limit on inodes, which counts hard links too.
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "executor/job_folder.h"

namespace glovebox::executor {
namespace {

// An unprivileged worker is the job's user, so it can undo any mode that would keep it out.
Fd open_entry(int parent, const std::string& name, const struct stat& status) {
  const mode_t needed = S_ISDIR(status.st_mode) ? S_IRUSR | S_IXUSR : S_IRUSR;
  if ((status.st_mode & needed) != needed && ::fchmodat(parent, name.c_str(), S_IRWXU, 0) != 0) {
    throw_errno("cannot make one of the job's files readable");
  }
  Fd entry(::openat(parent, name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!entry) throw_errno("cannot open one of the job's files");
  return entry;
}

std::vector<std::string> sorted_names(int folder) {
  Fd copy(::openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(copy ? ::fdopendir(copy.get()) : nullptr, ::closedir);
  if (!listing) throw_errno("cannot list the job's files");
  copy.release();

  std::vector<std::string> names;
  while (const dirent* entry = ::readdir(listing.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::string read_content(const Fd& file, std::int64_t size) {
  std::string content(static_cast<std::size_t>(size), '\0');
  for (std::span<char> rest = content; !rest.empty();) {
    const std::size_t count = read_some(file.get(), rest);
    if (count == 0) throw Failure("one of the job's files shrank while it was read");
    rest = rest.subspan(count);
  }
  return content;
}

class Collector {
 public:
  Collector(const Job& job, std::string_view source_file, std::size_t max_files)
      : source_file_(source_file), max_files_(max_files), bytes_left_(job.limits.disk_mb << 20) {
    for (const InputFile& file : job.files) inputs_.emplace(file.path, file.content);
  }

  std::vector<OutputFile> collect(int folder) {
    if (::fchmod(folder, S_IRWXU) != 0) throw_errno("cannot open the job's folder");
    walk(folder, "", 0);
    if (left_out_ > 0) {
      files_.push_back({.path = ".",
                        .withheld = fmt::format("{} more files are not returned: a result holds at most {}. Put them "
                                                "in one archive.",
                                                left_out_, max_files_)});
    }
    return std::move(files_);
  }

 private:
  void walk(int folder, const std::string& prefix, std::size_t depth) {
    for (const std::string& name : sorted_names(folder)) {
      const std::string path = prefix + name;
      struct stat status{};
      if (::fstatat(folder, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) throw_errno("cannot examine a file");

      if (S_ISREG(status.st_mode)) {
        if (path != source_file_) take(open_entry(folder, name, status), path, status.st_size);
      } else if (!S_ISDIR(status.st_mode)) {
        withhold(path, 0, S_ISLNK(status.st_mode) ? "It is a symbolic link." : "It is not a regular file.");
      } else if (depth == kMaxFolderDepth) {
        withhold(path, 0, fmt::format("It is more than {} folders deep.", kMaxFolderDepth));
      } else if (name != "__pycache__") {
        walk(open_entry(folder, name, status).get(), path + '/', depth + 1);
      }
    }
  }

  void take(const Fd& file, const std::string& path, std::int64_t size) {
    std::optional<std::string> content;
    const auto input = inputs_.find(path);
    if (input != inputs_.end() && std::ssize(input->second) == size) {
      content = read_content(file, size);
      if (*content == input->second) return;
    }
    // Sparse files and hard links hold more than the disk that they take.
    if (size > bytes_left_) {
      withhold(path, size, "With it, the files to return would be larger than disk_mb.");
    } else if (has_room()) {
      bytes_left_ -= size;
      files_.push_back(
          {.path = path, .content = content ? std::move(*content) : read_content(file, size), .size = size});
    }
  }

  void withhold(const std::string& path, std::int64_t size, std::string reason) {
    if (has_room()) files_.push_back({.path = path, .size = size, .withheld = std::move(reason)});
  }

  // Counts the file as left out if there is none.
  bool has_room() {
    if (files_.size() < max_files_) return true;
    ++left_out_;
    return false;
  }

  std::string_view source_file_;
  std::size_t max_files_;
  std::int64_t bytes_left_;
  std::map<std::string_view, std::string_view> inputs_;
  std::vector<OutputFile> files_;
  std::size_t left_out_ = 0;
};

}  // namespace

std::vector<OutputFile> collect_outputs(int folder, const Job& job, std::string_view source_file,
                                        std::size_t max_files) {
  return Collector(job, source_file, max_files).collect(folder);
}

}  // namespace glovebox::executor
