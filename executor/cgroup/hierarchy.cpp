#include "executor/cgroup/hierarchy.h"

#include <algorithm>
#include <optional>

#include "core/files.h"

namespace glovebox::executor {
namespace {

namespace fs = std::filesystem;

// Lines are "id:controllers:path", and version 2's has no controllers.
std::optional<fs::path> own_path(std::string_view membership, std::string_view controller) {
  for (std::string_view line : split(membership, "\n")) {
    line.remove_prefix(line.find(':') + 1);
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) continue;
    const std::string_view controllers = line.substr(0, colon);
    if (controller.empty() ? controllers.empty() : has_word(controllers, controller)) return line.substr(colon + 1);
  }
  return std::nullopt;
}

// An empty controller stands for version 2. Lines are "id parent device root place ... - type source options".
std::optional<fs::path> own_folder(std::string_view mountinfo, std::string_view membership,
                                   std::string_view controller) {
  const auto path = own_path(membership, controller);
  if (!path) return std::nullopt;
  for (const std::string_view line : split(mountinfo, "\n")) {
    const auto fields = split(line, " ");
    if (fields.size() < 10) continue;
    const std::string_view type = fields[fields.size() - 3];
    if (controller.empty() ? type != "cgroup2" : type != "cgroup" || !has_word(fields.back(), controller)) continue;
    // A container is often given a subtree, mounted as if it were the whole.
    const fs::path inside = path->lexically_relative(fields[3]);
    if (inside.empty() || *inside.begin() == "..") continue;
    return inside == "." ? fs::path(fields[4]) : fields[4] / inside;
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (std::size_t begin = 0; begin < text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, begin), text.size());
    if (end > begin) pieces.push_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return pieces;
}

bool has_word(std::string_view text, std::string_view word) {
  const auto words = split(text, ", \n");
  return std::find(words.begin(), words.end(), word) != words.end();
}

std::string_view controller_of(Control control, bool unified) {
  if (control == Control::kMemoryLimit) return "memory";
  if (control == Control::kProcessLimit) return "pids";
  if (control == Control::kCpuShare) return "cpu";
  return unified ? "" : "cpuacct";
}

std::vector<Hierarchy> find_hierarchies(std::string_view mountinfo, std::string_view membership, Controls wanted) {
  std::vector<Hierarchy> found;
  for (const Control control : kCgroupControls) {
    if (!wanted.has(control)) continue;
    auto folder = own_folder(mountinfo, membership, controller_of(control, false));
    const bool unified = !folder;
    if (unified) folder = own_folder(mountinfo, membership, "");
    if (!folder) continue;
    auto same = std::find_if(found.begin(), found.end(), [&](const Hierarchy& each) { return each.folder == *folder; });
    if (same == found.end()) same = found.insert(same, {*folder, unified});
    same->controls.add(control);
  }
  return found;
}

std::vector<Hierarchy> hierarchies_of(pid_t pid, Controls wanted) {
  return find_hierarchies(or_throw(read_file("/proc/self/mountinfo")),
                          or_throw(read_file(fmt::format("/proc/{}/cgroup", pid))), wanted);
}

}  // namespace glovebox::executor
