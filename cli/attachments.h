// Gets files into a request, by ref where the message cannot hold them.
#pragma once

#include <string>
#include <vector>

#include "cli/file_service.h"
#include "cli/json.h"

namespace glovebox::cli {

// The whole of a file, or of standard input for `-`. Throws Failure past the store's limit.
std::string read_upload(const std::string& path);

// A request's `files`, from arguments of the form PATH or NAME=PATH.
Json attach_files(const std::vector<std::string>& arguments, const std::string& agent_id, FileService& files);

// Uploads an oversized request's files, the largest first, until it fits. A message that this cannot help comes back
// still too large, but no larger than it takes to show that, for the intake to refuse.
std::string fit_message(std::string message, FileService& files);

}  // namespace glovebox::cli
