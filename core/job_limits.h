#pragma once

#include <array>
#include <cstdint>

#include "core/names.h"

namespace glovebox {

// What one job, with every process that it starts, may use. Every value is positive: zero never means unlimited.
struct Limits {
  // A request may ask for these, up to its profile's ceilings.
  std::int64_t wall_ms = 10'000;
  std::int64_t cpu_ms = 10'000;
  std::int64_t memory_mb = 512;
  std::int64_t processes = 64;
  std::int64_t disk_mb = 64;
  std::int64_t output_kb = 256;  // kept of each stream; the rest is cut, and the job goes on

  // Only a profile sets these.
  std::int64_t cpu_percent = 100;  // of one core
  std::int64_t open_files = 1024;  // for each process
  std::int64_t inodes = 10'000;
  std::int64_t output_cap_mb = 64;  // stdout and stderr together; past it the job is ended

  bool operator==(const Limits&) const = default;
};

enum class Limit { kWall, kCpu, kMemory, kProcesses, kDisk, kOutput, kCpuShare, kOpenFiles, kInodes, kOutputCap };
constexpr auto names_of(Limit /*tag*/) {
  return names("wall_ms", "cpu_ms", "memory_mb", "processes", "disk_mb", "output_kb", "cpu_percent", "open_files",
               "inodes", "output_cap_mb");
}

// The member of Limits that holds a limit.
constexpr std::int64_t Limits::* field_of(Limit limit) {
  constexpr std::array kFields = {&Limits::wall_ms, &Limits::cpu_ms,       &Limits::memory_mb,   &Limits::processes,
                                  &Limits::disk_mb, &Limits::output_kb,    &Limits::cpu_percent, &Limits::open_files,
                                  &Limits::inodes,  &Limits::output_cap_mb};
  return kFields.at(static_cast<std::size_t>(limit));
}

inline constexpr std::array kRequestableLimits = {Limit::kWall,      Limit::kCpu,  Limit::kMemory,
                                                  Limit::kProcesses, Limit::kDisk, Limit::kOutput};

// No limit, asked for or configured, may be larger, so arithmetic on limits cannot overflow.
inline constexpr std::int64_t kLargestLimit = 1'000'000'000'000;

}  // namespace glovebox
