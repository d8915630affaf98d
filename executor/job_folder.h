// Files into and out of a job's folder. Both work from a descriptor, one name at a time, while no process of the job
// is alive.
#pragma once

#include <optional>

#include "executor/backend.h"
#include "executor/confine/plan.h"

namespace glovebox::executor {

// How many folders deep a file can be, going in or coming out.
inline constexpr std::size_t kMaxFolderDepth = 32;

// Writes the code, the input files and the workspace, owned by `owner`. If they cannot be used, gives the outcome that
// says why.
std::optional<Outcome> place_inputs(int folder, const Job& job, std::string_view source_file, const Identity& owner);

// Writes into a job's home as many of the files as fit.
void place_in_home(int disk, std::span<const InputFile> files, const Identity& owner);

// Moves the figures that executor/python/glovebox_figures.py saved into the job's folder, under names that are free.
void gather_figures(int disk, int folder);

// What a job leaves of its workspace: files, folders and links, less Python's caches. Whatever the job's code hid is
// carried over. An error if that is more than may be kept.
Expected<Tree> read_tree(int folder, const Job& job, std::string_view source_file);

// Whether a workspace's entry is hidden from a job by its source file.
inline bool is_hidden_by(std::string_view source_file, std::string_view path) {
  return path.substr(0, path.find('/')) == source_file;
}

// The files that the job created or changed, in order of path, less the source file and Python's caches. Whatever
// cannot come back is listed with the reason. Their content adds up to no more than the job's disk.
std::vector<OutputFile> collect_outputs(int folder, const Job& job, std::string_view source_file,
                                        std::size_t max_files);

}  // namespace glovebox::executor
