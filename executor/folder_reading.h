// Reading a job's folder, which is hostile but still: its job is dead. So what `fstatat` says of a name stays true, and
// only regular files and folders are ever opened. A walk is bounded by the job's limit on inodes, which counts hard
// links too. Each function throws Failure.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <string>
#include <vector>

#include "core/fd.h"

namespace glovebox::executor {

struct Listed {
  std::string name;
  struct stat status{};
};

// In order of name.
std::vector<Listed> list_folder(int folder);

// A regular file or a folder.
Fd open_entry(int parent, const Listed& entry);

std::string read_content(const Fd& file, std::int64_t size);
std::string read_link(int parent, const Listed& entry);

}  // namespace glovebox::executor
