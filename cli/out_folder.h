// Writes the files of results beneath a folder. Their names are a job's choice, so none may lead out of it.
#pragma once

#include <string>

#include "cli/file_service.h"
#include "cli/json.h"
#include "core/fd.h"

namespace glovebox::cli {

class OutFolder {
 public:
  // Makes the folder, or throws Failure. With `by_request`, each result's files go in AGENT/ID beneath it.
  OutFolder(const std::string& path, bool by_request, FileService& files);

  // Takes one entry of the result's `files`, and replaces any file of that name.
  Expected<void> save(const Json& result, const Json& file) const;

 private:
  [[nodiscard]] Expected<std::string> content_of(const Json& result, const Json& file) const;
  void write(std::string_view path, std::string_view content) const;

  Fd folder_;
  bool by_request_;
  FileService& files_;
};

}  // namespace glovebox::cli
