// Whole-file reads and writes of the host's own files. Never for paths that a job controls.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "core/error.h"

namespace glovebox {

// Fails, naming the path and the cause, if the file cannot be read or holds more than `max_bytes`.
Expected<std::string> read_file(const std::filesystem::path& path, std::size_t max_bytes = std::size_t{64} << 20);

// Puts the whole content in place durably, or leaves what was there. Throws Failure.
void replace_file(const std::filesystem::path& path, std::string_view content, mode_t mode);

// The same, but never over an existing file: returns false if there is one.
bool create_file(const std::filesystem::path& path, std::string_view content, mode_t mode);

}  // namespace glovebox
