#include "executor/backends.h"

#include <fmt/format.h>

#include "executor/oci/oci_backend.h"

namespace glovebox::executor {

Backends::Backends(Options options, std::map<std::string, OciSettings> oci, std::filesystem::path image_cache)
    : options_(std::move(options)), image_cache_(std::move(image_cache)) {
  slots_[std::string(kNamespaceBackend)].backend = make_namespace_backend(options_);
  for (auto& [name, settings] : oci) slots_[name].settings = std::move(settings);
}

Backend& Backends::get(const std::string& name) {
  const auto found = slots_.find(name);
  if (found == slots_.end()) {
    std::vector<std::string_view> known;
    known.reserve(slots_.size());
    for (const auto& [each, slot] : slots_) known.push_back(each);
    throw Failure(fmt::format("no backend is named \"{}\"; there are {}, and a worker reads [backends] when it starts",
                              name, fmt::join(known, ", ")));
  }
  Slot& slot = found->second;
  const std::lock_guard lock(slot.mutex);
  try {
    if (!slot.backend) slot.backend = make_oci_backend(slot.settings, options_, image_cache_);
  } catch (const std::runtime_error& failure) {
    throw Failure(fmt::format("the backend \"{}\" cannot be used: {}", name, failure.what()));
  }
  return *slot.backend;
}

}  // namespace glovebox::executor
