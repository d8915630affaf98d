#pragma once

#include <mutex>

#include "executor/namespace_backend.h"
#include "executor/oci/settings.h"

namespace glovebox::executor {

// A worker's backends, by name. Each OCI backend is made when it is first asked for. Thread-safe.
class Backends {
 public:
  // Makes the namespace backend at once, and throws as that does.
  Backends(Options options, std::map<std::string, OciSettings> oci, std::filesystem::path image_cache);

  // Throws Failure, naming the backend, the cause and the remedy, if there is none of that name or it cannot be made.
  Backend& get(const std::string& name);

 private:
  struct Slot {
    OciSettings settings;
    std::mutex mutex;
    std::unique_ptr<Backend> backend;
  };

  const Options options_;
  const std::filesystem::path image_cache_;
  std::map<std::string, Slot> slots_;
};

}  // namespace glovebox::executor
