// Which cgroup hierarchy gives which control. A host has version 1, version 2, or some controllers in each.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "executor/controls.h"

namespace glovebox::executor {

struct Hierarchy {
  std::filesystem::path folder;
  bool unified = false;  // version 2
  Controls controls;
};

inline constexpr std::array kCgroupControls = {Control::kMemoryLimit, Control::kProcessLimit, Control::kCpuTimeLimit,
                                               Control::kCpuShare};

// The kernel's name for the controller. Empty if there is none to enable: version 2 always counts CPU time.
std::string_view controller_of(Control control, bool unified);

// The cgroups that a process is in, from the text of its `mountinfo` and `cgroup` files. Each wanted control is in
// at most one, and version 2 gets those that version 1 lacks.
std::vector<Hierarchy> find_hierarchies(std::string_view mountinfo, std::string_view membership, Controls wanted);
std::vector<Hierarchy> hierarchies_of(pid_t pid, Controls wanted);

// The pieces between any of the separators, without the empty ones.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
bool has_word(std::string_view text, std::string_view word);

}  // namespace glovebox::executor
