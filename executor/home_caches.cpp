#include "executor/home_caches.h"

#include <algorithm>

namespace glovebox::executor {

HomeCaches::HomeCaches(const Runtime& runtime, Builder build) : runtime_(runtime), build_(std::move(build)) {
  for (const auto& [package, cache] : runtime_.caches) built_.try_emplace(package);
}

std::vector<InputFile> HomeCaches::files_for(std::string_view code, const Template* warm) {
  const auto in_code = [&](const std::string& text) { return code.find(text) != std::string_view::npos; };
  std::vector<InputFile> files;
  for (const auto& [package, cache] : runtime_.caches) {
    if ((warm != nullptr && warm->has_package(package)) || std::ranges::none_of(cache.when, in_code)) continue;
    Built& built = built_.at(package);
    const std::lock_guard lock(built.mutex);
    if (!built.files) built.files = build_(cache);
    files.insert(files.end(), built.files->begin(), built.files->end());
  }
  return files;
}

}  // namespace glovebox::executor
