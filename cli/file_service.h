#pragma once

#include <memory>
#include <mutex>

#include "cli/settings.h"
#include "store/file_store.h"

namespace glovebox::cli {

// The file store, opened on first use, so that a command that meets no large file needs no database. Thread-safe.
class FileService {
 public:
  // `settings` must outlive it, and is not read before the first use.
  explicit FileService(const Settings& settings);
  ~FileService();

  // Throws Failure, with the remedy, if the database or the key ring is not there, or the agent is not proved.
  const store::FileStore& open_for(const std::string& agent_id);

 private:
  struct Opened;

  const Settings& settings_;
  std::mutex mutex_;
  std::unique_ptr<Opened> opened_;
};

}  // namespace glovebox::cli
