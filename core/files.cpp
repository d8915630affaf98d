#include "core/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>

#include "core/fd.h"

namespace glovebox {
namespace {

// A complete, synced copy beside its destination, removed unless it has been renamed.
class Draft {
 public:
  explicit Draft(const std::filesystem::path& destination) : path_(destination.string() + ".XXXXXX") {
    fd_.reset(::mkostemp(path_.data(), O_CLOEXEC));
    if (!fd_) throw_errno(fmt::format("cannot write {}", destination.string()));
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { ::unlink(path_.c_str()); }

  const char* fill(std::string_view content, mode_t mode) {
    write_all(fd_.get(), content);
    if (::fchmod(fd_.get(), mode) != 0 || ::fsync(fd_.get()) != 0) throw_errno(fmt::format("cannot write {}", path_));
    return path_.c_str();
  }

 private:
  std::string path_;
  Fd fd_;
};

void sync_parent(const std::filesystem::path& path) {
  const Fd folder(::open(std::filesystem::absolute(path).parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder) ::fsync(folder.get());
}

}  // namespace

Expected<std::string> read_file(const std::filesystem::path& path, std::size_t max_bytes) {
  const Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd) return fail("cannot read {}: {}", path.string(), errno_text());
  std::string content;
  std::array<char, 65536> buffer;
  while (true) {
    const ssize_t count = TEMP_FAILURE_RETRY(::read(fd.get(), buffer.data(), buffer.size()));
    if (count < 0) return fail("cannot read {}: {}", path.string(), errno_text());
    if (count == 0) return content;
    content.append(buffer.data(), static_cast<std::size_t>(count));
    if (content.size() > max_bytes) return fail("{} is larger than the limit of {} bytes", path.string(), max_bytes);
  }
}

void replace_file(const std::filesystem::path& path, std::string_view content, mode_t mode) {
  Draft draft(path);
  if (std::rename(draft.fill(content, mode), path.c_str()) != 0) {
    throw_errno(fmt::format("cannot write {}", path.string()));
  }
  sync_parent(path);
}

bool create_file(const std::filesystem::path& path, std::string_view content, mode_t mode) {
  Draft draft(path);
  if (::link(draft.fill(content, mode), path.c_str()) != 0) {
    if (errno == EEXIST) return false;
    throw_errno(fmt::format("cannot write {}", path.string()));
  }
  sync_parent(path);
  return true;
}

}  // namespace glovebox
