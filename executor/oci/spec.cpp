#include "executor/oci/spec.h"

#include <nlohmann/json.hpp>

#include "executor/confine/plan.h"

namespace glovebox::executor {

std::string container_spec(bool own_kernel) {
  using Json = nlohmann::json;
  const auto mount = [](const char* place, const char* type, const char* source,
                        const std::vector<std::string>& options) {
    return Json{{"destination", place}, {"type", type}, {"source", source}, {"options", options}};
  };
  Json mounts = {mount("/proc", "proc", "proc", {"nosuid", "nodev", "noexec"}),
                 mount("/dev", "tmpfs", "tmpfs", {"nosuid", own_kernel ? "rw" : "ro", "mode=755", "size=64k"})};
  for (const char* folder : {"/tmp", "/dev/shm", kJobHome, kJobFolder}) {
    mounts.push_back(mount(folder, "bind", folder, {"bind", "rw", "nosuid", "nodev"}));
  }

  // These let the job's process map itself to its own id, and let both processes then drop every capability.
  const Json needed = Json::array({"CAP_SETFCAP", "CAP_SETPCAP"});
  const Json process = {{"args", Json::array({kContainerInit})},
                        {"cwd", kJobFolder},
                        {"user", {{"uid", 0}, {"gid", 0}}},
                        {"noNewPrivileges", true},
                        {"capabilities", {{"bounding", needed}, {"permitted", needed}, {"effective", needed}}}};
  Json namespaces = Json::array();
  for (const char* kind : {"pid", "mount", "ipc", "uts"}) namespaces.push_back({{"type", kind}});
  const Json confinement = {{"namespaces", namespaces},
                            {"maskedPaths", kCoveredFiles},
                            {"readonlyPaths", Json::array({"/proc/sys", "/proc/sysrq-trigger"})}};

  return Json{{"ociVersion", "1.0.2"}, {"root", {{"path", kContainerRoot}, {"readonly", true}}},
              {"hostname", kHostName}, {"process", process},
              {"mounts", mounts},      {"linux", confinement}}
      .dump();
}

}  // namespace glovebox::executor
