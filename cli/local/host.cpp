#include "cli/local/host.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "core/embedded.h"
#include "core/error.h"

namespace glovebox::embedded {
std::span<const EmbeddedFile> local_data();
}

namespace glovebox::cli::local {

namespace fs = std::filesystem;

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const std::string& part = parts.emplace_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(part.size() + 1, text.size()));
  }
  return parts;
}

int leading_number(std::string_view text) {
  int number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

bool is_present(const fs::path& path) {
  if (::access(path.c_str(), F_OK) == 0) return true;
  if (errno != ENOENT && errno != ENOTDIR) throw_errno(fmt::format("cannot reach {}", path.string()));
  return false;
}

Fd open_or_throw(const fs::path& path, int flags) {
  Fd fd(::open(path.c_str(), flags | O_CLOEXEC, 0600));
  if (!fd) throw_errno(fmt::format("cannot open {}", path.string()));
  return fd;
}

void make_private_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  if (::mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) {
    throw_errno(fmt::format("cannot create {}", path.string()), error ? error.value() : errno);
  }
}

Fd lock_file(const fs::path& path, const std::function<void()>& on_wait) {
  Fd fd = open_or_throw(path, O_RDWR | O_CREAT);
  if (::flock(fd.get(), LOCK_EX | LOCK_NB) == 0) return fd;
  if (errno == EWOULDBLOCK) on_wait();
  if (TEMP_FAILURE_RETRY(::flock(fd.get(), LOCK_EX)) != 0) throw_errno(fmt::format("cannot lock {}", path.string()));
  return fd;
}

void build_folder(const fs::path& folder, const std::function<void(const fs::path&)>& fill) {
  const std::string prefix = folder.string() + ".draft-";
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.parent_path(), ignored)) {
    if (entry.path().string().starts_with(prefix)) fs::remove_all(entry.path(), ignored);
  }

  // The name is new each time, since a program of an interrupted attempt may still be writing to the old one.
  std::string draft = prefix + "XXXXXX";
  if (::mkdtemp(draft.data()) == nullptr) throw_errno(fmt::format("cannot create {}", draft));
  fill(draft);
  if (::rename(draft.c_str(), folder.c_str()) != 0) throw_errno(fmt::format("cannot create {}", folder.string()));
  ::fsync(open_or_throw(folder.parent_path(), O_RDONLY | O_DIRECTORY).get());
}

std::optional<fs::path> find_program(std::string_view name) {
  const char* search = std::getenv("PATH");
  for (const std::string& folder : split(search != nullptr ? search : "/usr/bin:/bin", ':')) {
    fs::path program = fs::path(folder) / name;
    if (program.is_absolute() && ::access(program.c_str(), X_OK) == 0) return program;
  }
  return std::nullopt;
}

std::vector<std::string> inherited_environment() {
  std::vector<std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) variables.emplace_back(*variable);
  return variables;
}

std::string_view data_file(std::string_view name) {
  for (const EmbeddedFile& file : embedded::local_data()) {
    if (file.name == name) return file.content;
  }
  throw Failure(fmt::format("{} was not built into this program", name));
}

}  // namespace glovebox::cli::local
