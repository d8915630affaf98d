// The host's folders, locks and programs, as the services need them. Everything here throws Failure.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/fd.h"

namespace glovebox::cli::local {

std::vector<std::string> split(std::string_view text, char separator);

// The number that `text` starts with, or 0.
int leading_number(std::string_view text);

bool is_present(const std::filesystem::path& path);

Fd open_or_throw(const std::filesystem::path& path, int flags);

// Creates the folder for its owner alone, unless it exists.
void make_private_folder(const std::filesystem::path& path);

// Takes the exclusive lock on a file, and calls `on_wait` first if another process has it.
Fd lock_file(const std::filesystem::path& path, const std::function<void()>& on_wait);

// Has `fill` prepare a private draft, and then renames it, so that `folder` is whole if it exists at all. Clears away
// the drafts of interrupted attempts. The caller holds a lock that covers `folder`.
void build_folder(const std::filesystem::path& folder, const std::function<void(const std::filesystem::path&)>& fill);

// Searches PATH.
std::optional<std::filesystem::path> find_program(std::string_view name);

// This process's variables, as NAME=value.
std::vector<std::string> inherited_environment();

// The content of a file in cli/local/data.
std::string_view data_file(std::string_view name);

}  // namespace glovebox::cli::local
