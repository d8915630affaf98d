#include "executor/host_memory.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "core/files.h"
#include "core/job_limits.h"
#include "executor/cgroup/hierarchy.h"

namespace glovebox::executor {
namespace {

// Anything else, such as `max`, sets no bound.
std::int64_t number_in_mb(std::string_view digits, int shift) {
  std::int64_t value = 0;
  const bool read = std::from_chars(digits.begin(), digits.end(), value).ec == std::errc();
  return read ? value >> shift : kLargestLimit;
}

std::int64_t meminfo_mb(std::string_view label) {
  const std::string text = read_file("/proc/meminfo").value_or("");
  const std::vector<std::string_view> words = split(text, " \n");
  const auto found = std::ranges::find(words, label);
  return words.end() - found > 1 ? number_in_mb(found[1], 10) : kLargestLimit;
}

}  // namespace

std::int64_t total_memory_mb() {
  std::int64_t least = meminfo_mb("MemTotal:");
  Controls memory;
  memory.add(Control::kMemoryLimit);
  for (const Hierarchy& hierarchy : hierarchies_of(::getpid(), memory)) {
    for (std::filesystem::path folder = hierarchy.folder; folder.has_relative_path(); folder = folder.parent_path()) {
      const auto limit = read_file(folder / (hierarchy.unified ? "memory.max" : "memory.limit_in_bytes"));
      least = std::min(least, number_in_mb(limit.value_or(""), 20));
    }
  }
  return least;
}

std::int64_t available_memory_mb() { return meminfo_mb("MemAvailable:"); }

}  // namespace glovebox::executor
