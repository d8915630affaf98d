#include "executor/folder_reading.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <memory>

#include "core/error.h"

namespace glovebox::executor {

// An unprivileged worker is the job's user, so it can undo any mode that would keep it out.
Fd open_entry(int parent, const Listed& entry) {
  const auto& [name, status] = entry;
  const mode_t needed = S_ISDIR(status.st_mode) ? S_IRUSR | S_IXUSR : S_IRUSR;
  if ((status.st_mode & needed) != needed &&
      ::fchmodat(parent, name.c_str(), (status.st_mode & ACCESSPERMS) | needed, 0) != 0) {
    throw_errno("cannot make one of the job's files readable");
  }
  Fd opened(::openat(parent, name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!opened) throw_errno("cannot open one of the job's files");
  return opened;
}

std::vector<Listed> list_folder(int folder) {
  Fd copy(::openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(copy ? ::fdopendir(copy.get()) : nullptr, ::closedir);
  if (!listing) throw_errno("cannot list the job's files");
  copy.release();

  std::vector<Listed> entries;
  while (const dirent* entry = ::readdir(listing.get())) {
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    entries.push_back({std::string(name)});
    if (::fstatat(folder, entry->d_name, &entries.back().status, AT_SYMLINK_NOFOLLOW) != 0) {
      throw_errno("cannot examine a file");
    }
  }
  std::ranges::sort(entries, {}, &Listed::name);
  return entries;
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

std::string read_link(int parent, const Listed& entry) {
  std::string target(PATH_MAX, '\0');
  const ssize_t size = ::readlinkat(parent, entry.name.c_str(), target.data(), target.size());
  if (size < 0) throw_errno("cannot read one of the job's links");
  target.resize(static_cast<std::size_t>(size));
  return target;
}

}  // namespace glovebox::executor
