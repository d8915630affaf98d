#include "executor/cgroup/job_cgroup.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "executor/confine/system.h"

namespace glovebox::executor {
namespace {

// The kernel refuses larger values, and no host could reach these.
constexpr std::int64_t kMostProcesses = 4'000'000;
constexpr std::int64_t kMostCpuPercent = 1'000'000;

constexpr std::int64_t kCpuPeriodUs = 100'000;  // the default in both versions

// False if the kernel answers with the `tolerated` error.
bool set(const Cgroup& cgroup, Control control, const char* file, const std::string& value, int tolerated = 0) {
  if (write_setting(cgroup.fd(), file, value)) return true;
  if (errno != tolerated) must(-1, fmt::format("set {}", file), control);
  return false;
}

// The file's number, or the one after `key` in it.
std::int64_t read_number(const Cgroup& cgroup, const char* name, std::string_view key = {}) {
  const Fd file(::openat(cgroup.fd(), name, O_RDONLY | O_CLOEXEC));
  if (!file) throw_errno(fmt::format("cannot read the job's {}", name));
  std::array<char, 1024> buffer{};
  const auto words = split({buffer.data(), read_some(file.get(), buffer)}, " \n");
  auto word = words.begin();
  if (!key.empty()) {
    word = std::find(words.begin(), words.end(), key);
    if (word != words.end()) ++word;
  }
  std::int64_t number = 0;
  if (word == words.end() || std::from_chars(word->begin(), word->end(), number).ec != std::errc()) {
    throw Failure(fmt::format("cannot understand the job's {}", name));
  }
  return number;
}

// The files for swap are absent where the kernel does not account for it.
void limit_memory(const Cgroup& cgroup, std::int64_t megabytes) {
  constexpr Control kMemory = Control::kMemoryLimit;
  const std::string bytes = std::to_string(megabytes << 20);
  if (cgroup.where().unified) {
    set(cgroup, kMemory, "memory.max", bytes);
    set(cgroup, kMemory, "memory.swap.max", "0", ENOENT);
    set(cgroup, kMemory, "memory.oom.group", "1");
    return;
  }
  set(cgroup, kMemory, "memory.limit_in_bytes", bytes);
  if (!set(cgroup, kMemory, "memory.memsw.limit_in_bytes", bytes, ENOENT)) {
    set(cgroup, kMemory, "memory.swappiness", "0");
  }
  set(cgroup, kMemory, "memory.oom_control", "0");  // a parent's choice to freeze rather than kill is inherited
}

void limit_cpu_share(const Cgroup& cgroup, std::int64_t percent) {
  const std::string quota = std::to_string(std::min(percent, kMostCpuPercent) * kCpuPeriodUs / 100);
  if (cgroup.where().unified) {
    set(cgroup, Control::kCpuShare, "cpu.max", quota);
  } else {
    // Version 1 refuses a share above an ancestor's, and that tighter one then applies.
    set(cgroup, Control::kCpuShare, "cpu.cfs_quota_us", quota, EINVAL);
  }
}

}  // namespace

JobCgroup::JobCgroup(std::span<const Cgroup> parents, const std::string& name) {
  cgroups_.reserve(parents.size());
  for (const Cgroup& parent : parents) cgroups_.push_back(Cgroup::for_job(parent, name));
}

void JobCgroup::limit_container(Limits limits) {
  // Most of any more would be cached pages, which the job could have for itself.
  constexpr std::int64_t kMostRuntimeMb = 64;
  if (const Cgroup* memory = giver_of(Control::kMemoryLimit)) {
    const std::int64_t held =
        read_number(*memory, memory->where().unified ? "memory.current" : "memory.usage_in_bytes");
    limits.memory_mb += std::min((held >> 20) + 1, kMostRuntimeMb);
  }
  if (const Cgroup* pids = giver_of(Control::kProcessLimit)) limits.processes += read_number(*pids, "pids.current") - 1;
  limit(limits);
}

void JobCgroup::forget_cpu_time() { cpu_ms_before_ += cpu_ms().value_or(0); }

void JobCgroup::limit(const Limits& limits) const {
  if (const Cgroup* memory = giver_of(Control::kMemoryLimit)) limit_memory(*memory, limits.memory_mb);
  if (const Cgroup* cpu = giver_of(Control::kCpuShare)) limit_cpu_share(*cpu, limits.cpu_percent);
  if (const Cgroup* pids = giver_of(Control::kProcessLimit)) {
    set(*pids, Control::kProcessLimit, "pids.max", std::to_string(std::min(limits.processes, kMostProcesses)));
  }
}

const Cgroup* JobCgroup::giver_of(Control control) const noexcept {
  for (const Cgroup& cgroup : cgroups_) {
    if (cgroup.where().controls.has(control)) return &cgroup;
  }
  return nullptr;
}

std::vector<Fd> JobCgroup::open_tasks_files() const {
  std::vector<Fd> files;
  for (const Cgroup& cgroup : cgroups_) {
    if (cgroup.where().unified) continue;
    files.emplace_back(must(::openat(cgroup.fd(), "tasks", O_WRONLY | O_CLOEXEC), "open the job's cgroup"));
  }
  return files;
}

std::optional<int> JobCgroup::unified_folder() const {
  for (const Cgroup& cgroup : cgroups_) {
    if (cgroup.where().unified) return cgroup.fd();
  }
  return std::nullopt;
}

std::optional<std::int64_t> JobCgroup::cpu_ms() const {
  const Cgroup* cgroup = giver_of(Control::kCpuTimeLimit);
  if (cgroup == nullptr) return std::nullopt;
  const std::int64_t total = cgroup->where().unified ? read_number(*cgroup, "cpu.stat", "usage_usec") / 1000
                                                     : read_number(*cgroup, "cpuacct.usage") / 1'000'000;
  return total - cpu_ms_before_;
}

std::optional<std::int64_t> JobCgroup::peak_memory_kb() const {
  const Cgroup* cgroup = giver_of(Control::kMemoryLimit);
  if (cgroup == nullptr) return std::nullopt;
  const char* file = cgroup->where().unified ? "memory.peak" : "memory.max_usage_in_bytes";
  if (::faccessat(cgroup->fd(), file, F_OK, 0) != 0) return std::nullopt;  // version 2 before Linux 5.19
  return read_number(*cgroup, file) / 1024;
}

bool JobCgroup::killed_for_memory() const {
  const Cgroup* cgroup = giver_of(Control::kMemoryLimit);
  if (cgroup == nullptr) return false;
  return read_number(*cgroup, cgroup->where().unified ? "memory.events" : "memory.oom_control", "oom_kill") > 0;
}

bool JobCgroup::refused_a_process() const {
  const Cgroup* cgroup = giver_of(Control::kProcessLimit);
  return cgroup != nullptr && read_number(*cgroup, "pids.events", "max") > 0;
}

bool JobCgroup::known_to_be_empty() const {
  const Cgroup* cgroup = giver_of(Control::kProcessLimit);
  return cgroup != nullptr && read_number(*cgroup, "pids.current") == 0;
}

void JobCgroup::lift_cpu_share() const noexcept {
  const Cgroup* cgroup = giver_of(Control::kCpuShare);
  if (cgroup == nullptr) return;
  const bool unified = cgroup->where().unified;
  write_setting(cgroup->fd(), unified ? "cpu.max" : "cpu.cfs_quota_us", unified ? "max" : "-1");
}

}  // namespace glovebox::executor
