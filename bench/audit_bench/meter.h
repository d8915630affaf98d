#pragma once

#include <malloc.h>

#include <chrono>
#include <ctime>
#include <fstream>
#include <string>

#include "core/error.h"

namespace glovebox::bench {

// In seconds.
struct Cost {
  double wall = 0;
  double client = 0;  // this process's CPU
  double server = 0;  // the CPU of the server's process for one connection

  Cost& operator+=(const Cost& other) {
    wall += other.wall;
    client += other.client;
    server += other.server;
    return *this;
  }
};

inline Cost read_clocks(int server_pid) {
  double server_ns = 0;
  std::ifstream(fmt::format("/proc/{}/schedstat", server_pid)) >> server_ns;
  return {std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(),
          static_cast<double>(std::clock()) / CLOCKS_PER_SEC, server_ns / 1e9};
}

template <typename Work>
Cost cost_of(int server_pid, const Work& work) {
  const Cost before = read_clocks(server_pid);
  work();
  const Cost after = read_clocks(server_pid);
  return {after.wall - before.wall, after.client - before.client, after.server - before.server};
}

inline double peak_resident_mb() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("VmHWM:")) return std::stod(line.substr(6)) / 1024;
  }
  throw Failure("the kernel does not report peak memory");
}

// The most that `work` adds to this process's resident memory. Freed memory is given back first, or it could hide.
template <typename Work>
double added_mb(const Work& work) {
  ::malloc_trim(0);
  if (!(std::ofstream("/proc/self/clear_refs") << "5" << std::flush)) throw Failure("peak memory cannot be reset");
  const double before = peak_resident_mb();
  work();
  return peak_resident_mb() - before;
}

}  // namespace glovebox::bench
