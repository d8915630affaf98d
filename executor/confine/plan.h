// What a launcher and a job are to be, written by the worker to sealed files in memory.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/fd.h"
#include "executor/controls.h"

namespace glovebox::executor {

// The same inside every sandbox.
inline constexpr uid_t kJobId = 1000;  // user and group
inline constexpr const char* kJobFolder = "/sandbox";
inline constexpr const char* kJobHome = "/home/sandbox";
inline constexpr const char* kSupportFolder = "/.glovebox";  // read-only; holds the files of executor/python
inline constexpr std::string_view kHostName = "sandbox";

// Two of the folders on a sandbox's disk, which it sees as kJobFolder and kJobHome.
inline constexpr const char* kJobFolderOnDisk = "job";
inline constexpr const char* kJobHomeOnDisk = "home";

// Of the files in /proc that any user can read, these can hold the host's own data.
inline constexpr std::array kCoveredFiles = {"/proc/cmdline", "/proc/bootconfig", "/proc/keys", "/proc/key-users"};

// A user and group of the host.
struct Identity {
  uid_t uid = 0;
  gid_t gid = 0;
};

// The root of an OCI launcher holds its containers' root, and each start mounts a folder for the bundle.
inline constexpr const char* kContainerRoot = "/rootfs";
inline constexpr const char* kBundleFolder = "/run";
inline constexpr const char* kContainerInit = "/.glovebox/init";

struct ContainerPlan {
  std::vector<std::string> command;  // the OCI runtime's; if empty, the launcher confines jobs itself
  std::string spec;                  // the bundle's config.json, which holds nothing of any job
  std::string init;                  // the program at kContainerInit
  std::string image_folder;          // empty for the host's files
  std::string image_digest;
  bool own_kernel = false;
};

struct LauncherPlan {
  Controls controls;
  Identity job_identity;
  std::vector<std::string> mounts;
  std::vector<std::string> system_mounts;
  std::string syscall_filter;               // a compiled BPF program
  std::vector<std::string> cgroup_folders;  // to remove when the launcher has ended
  ContainerPlan container;

  [[nodiscard]] bool is_oci() const { return !container.command.empty(); }
};

struct JobPlan {
  std::vector<std::string> command;      // if empty, the process exits with 0 as soon as it is confined
  std::vector<std::string> environment;  // NAME=value
  std::int64_t open_files = 0;
};

struct TemplatePlan {
  std::vector<std::string> command;      // as a job's, so that it ends with the name of the source file
  std::vector<std::string> environment;  // NAME=value
  std::string source;                    // what that file holds
};

// A file that anyone who holds it can read from the start, and nobody can change.
Fd sealed_file(const char* name, std::string_view content);

Fd write_plan(const LauncherPlan& plan);
Fd write_plan(const JobPlan& plan);
Fd write_plan(const TemplatePlan& plan);
TemplatePlan read_template_plan(int file);
LauncherPlan read_launcher_plan(int file);
JobPlan read_job_plan(int file);

// The null-terminated array that exec takes. It borrows from `strings`.
std::vector<char*> c_strings(const std::vector<std::string>& strings);

}  // namespace glovebox::executor
