#pragma once

#include <functional>
#include <mutex>

#include "core/request.h"
#include "executor/runtime.h"
#include "executor/warm/template.h"

namespace glovebox::executor {

// The files of a runtime's caches, each built when a job first needs it. No job has a hand in them. Thread-safe.
class HomeCaches {
 public:
  using Builder = std::function<std::vector<InputFile>(const Cache&)>;

  // `runtime` must outlive it.
  HomeCaches(const Runtime& runtime, Builder build);

  // What to put in the home of a job with this code. A template, if there is one, brings its own packages' caches.
  std::vector<InputFile> files_for(std::string_view code, const Template* warm);

 private:
  struct Built {
    std::mutex mutex;
    std::optional<std::vector<InputFile>> files;
  };

  const Runtime& runtime_;
  Builder build_;
  std::map<std::string, Built> built_;
};

}  // namespace glovebox::executor
