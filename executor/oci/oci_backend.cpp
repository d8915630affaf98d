#include "executor/oci/oci_backend.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/embedded.h"
#include "executor/oci/image.h"
#include "executor/oci/layer.h"
#include "executor/oci/spec.h"
#include "executor/runner_backend.h"

namespace glovebox::embedded {
std::span<const EmbeddedFile> container_init();
}

namespace glovebox::executor {
namespace {

namespace fs = std::filesystem;

// An ordinary user's PATH lacks the folder in which Debian has runc.
std::string find_on_host(const std::string& program) {
  const char* path = std::getenv("PATH");
  const std::string folders = fmt::format("{}:/usr/local/bin:/usr/bin:/usr/sbin", path == nullptr ? "" : path);
  for (const fs::path folder : split(folders, ":")) {
    const fs::path candidate = folder / program;
    if (candidate.is_absolute() && ::access(candidate.c_str(), X_OK) == 0) return fs::canonical(candidate);
  }
  throw Failure(fmt::format("{} is not installed. Install it, or give its path in the backend's `command`", program));
}

// The image's own choice comes first: a Python image has its packages beside /usr/local/bin/python3.
std::optional<std::string> find_in_image(const Image& image, const Runtime& runtime) {
  const fs::path program = runtime.command.front();
  std::vector<fs::path> candidates;
  for (const fs::path folder : split(runtime.environment.at("PATH"), ":")) {
    if (folder.is_absolute()) candidates.push_back(folder / program.filename());
  }
  candidates.push_back(program);
  const auto found =
      std::ranges::find_if(candidates, [&](const fs::path& each) { return has_file(image.folder, each); });
  return found == candidates.end() ? std::nullopt : std::optional(found->string());
}

// Those whose programs the image has, each with the image's variables.
std::vector<Runtime> runtimes_in(const Image& image, std::vector<Runtime> runtimes) {
  std::vector<Runtime> present;
  for (Runtime& runtime : runtimes) {
    for (const auto& [name, value] : image.environment) {
      if (name != "HOME" && name != "USER") runtime.environment[name] = value;
    }
    const auto program = find_in_image(image, runtime);
    if (!program) continue;
    runtime.command.front() = *program;
    present.push_back(std::move(runtime));
  }
  if (present.empty()) throw Failure("its image has the program of no runtime, such as python3, bash or node");
  return present;
}

}  // namespace

std::unique_ptr<Backend> make_oci_backend(const OciSettings& settings, Options options, const fs::path& image_cache) {
  ContainerPlan container{.command = settings.command,
                          .spec = container_spec(settings.own_kernel),
                          .init = std::string(embedded::container_init().front().content),
                          .own_kernel = settings.own_kernel};
  container.command.front() = find_on_host(settings.command.front());
  if (!settings.image.empty()) {
    const Image image = unpack_image(settings.image, settings.digest, image_cache);
    options.runtimes = runtimes_in(image, std::move(options.runtimes));
    container.image_folder = image.folder;
    container.image_digest = image.digest;
  }
  options.warm_starts = false;  // a template cannot fork into a container

  Controls controls = or_throw(controls_after_waivers(options.waived_controls));
  if (settings.own_kernel) {
    controls.remove(Control::kObservation);
    controls.remove(Control::kDecoys);  // gVisor opens a file on the host in order to list it
  }
  Host host = survey_host(controls, options.job_uid, std::move(container));
  return make_runner_backend(settings.name, std::move(host), std::move(options));
}

}  // namespace glovebox::executor
