#include "executor/confine/plan.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <type_traits>

#include "executor/confine/system.h"

namespace glovebox::executor {
namespace {

class Writer {
 public:
  template <typename... Fields>
  static Fd write(const Fields&... fields) {
    Writer writer;
    (writer.put(fields), ...);
    return sealed_file("plan", writer.bytes_);
  }

 private:
  template <typename Plain>
    requires std::is_trivially_copyable_v<Plain>
  void put(const Plain& value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void put(const std::string& text) {
    put(text.size());
    bytes_ += text;
  }
  void put(const std::vector<std::string>& list) {
    put(list.size());
    for (const std::string& text : list) put(text);
  }

  std::string bytes_;
};

class Reader {
 public:
  template <typename... Fields>
  static void read(int file, Fields&... fields) {
    std::string bytes;
    std::array<char, 4096> buffer{};
    while (const std::size_t count = read_some(file, buffer)) bytes.append(buffer.data(), count);
    Reader reader(bytes);
    (reader.get(fields), ...);
  }

 private:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(std::size_t count) {
    if (count > rest_.size()) throw Failure("the plan is cut short");
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }
  template <typename Plain>
    requires std::is_trivially_copyable_v<Plain>
  void get(Plain& value) {
    const std::string_view bytes = take(sizeof value);
    std::memcpy(&value, bytes.data(), bytes.size());
  }
  void get(std::string& text) {
    std::size_t size = 0;
    get(size);
    text = take(size);
  }
  void get(std::vector<std::string>& list) {
    std::size_t size = 0;
    get(size);
    while (list.size() < size) get(list.emplace_back());
  }

  std::string_view rest_;
};

}  // namespace

Fd sealed_file(const char* name, std::string_view content) {
  Fd file(must(::memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING), "make a file in memory"));
  write_all(file.get(), content);
  must(::lseek(file.get(), 0, SEEK_SET), "rewind a file in memory");
  must(::fcntl(file.get(), F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL), "seal a file");
  return file;
}

Fd write_plan(const LauncherPlan& plan) {
  return Writer::write(plan.controls, plan.job_identity, plan.mounts, plan.system_mounts, plan.syscall_filter,
                       plan.cgroup_folders, plan.container.command, plan.container.spec, plan.container.init,
                       plan.container.image_folder, plan.container.own_kernel);
}

LauncherPlan read_launcher_plan(int file) {
  LauncherPlan plan;
  Reader::read(file, plan.controls, plan.job_identity, plan.mounts, plan.system_mounts, plan.syscall_filter,
               plan.cgroup_folders, plan.container.command, plan.container.spec, plan.container.init,
               plan.container.image_folder, plan.container.own_kernel);
  return plan;
}

Fd write_plan(const JobPlan& plan) { return Writer::write(plan.command, plan.environment, plan.open_files); }

JobPlan read_job_plan(int file) {
  JobPlan plan;
  Reader::read(file, plan.command, plan.environment, plan.open_files);
  return plan;
}

Fd write_plan(const TemplatePlan& plan) { return Writer::write(plan.command, plan.environment, plan.source); }

TemplatePlan read_template_plan(int file) {
  TemplatePlan plan;
  Reader::read(file, plan.command, plan.environment, plan.source);
  return plan;
}

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace glovebox::executor
