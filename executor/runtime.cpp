#include "executor/runtime.h"

#include <algorithm>

#include "core/embedded.h"
#include "executor/confine/plan.h"
#include "executor/setting.h"

namespace glovebox::embedded {
std::span<const EmbeddedFile> stock_runtimes();
}

namespace glovebox::executor {
namespace {

namespace fs = std::filesystem;

void require_variable_name(const Setting& setting, std::string_view name) {
  setting.require(!name.empty() && name.find_first_of(std::string_view("=\0", 2)) == std::string_view::npos,
                  "is not a name for an environment variable");
}

bool is_within(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

std::vector<std::string> read_mounts(const Setting& setting) {
  std::vector<std::string> paths = setting.texts();
  for (std::string& path : paths) {
    setting.require(path.starts_with('/'), fmt::format("\"{}\" is not an absolute path", path));
    path = fs::path(path).lexically_normal();
    if (path.size() > 1 && path.ends_with('/')) path.pop_back();
    for (const char* own : {kJobFolder, kJobHome, kSupportFolder, "/tmp", "/dev", "/proc", "/sys", "/etc/passwd"}) {
      setting.require(!is_within(path, own) && !is_within(own, path),
                      fmt::format("\"{}\" overlaps {}, which a sandbox never takes from the host", path, own));
    }
  }
  return paths;
}

// The table replaces the stock one, so that an empty one turns warm starts off.
std::map<std::string, std::vector<std::string>> read_preloads(const Setting& table) {
  std::map<std::string, std::vector<std::string>> preloads;
  for (const auto& [name, setting] : table.members()) {
    for (const std::string& module : preloads[name] = setting.texts()) {
      setting.require(is_made_of(module, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"),
                      fmt::format("\"{}\" is not the name of a module", module));
    }
  }
  return preloads;
}

std::map<std::string, Cache> read_caches(const Setting& table) {
  std::map<std::string, Cache> caches;
  for (const auto& [name, entry] : table.members()) {
    Cache& cache = caches[name];
    for (const auto& [key, setting] : entry.members()) {
      if (key == "when") {
        cache.when = setting.texts();
      } else {
        setting.require(key == "code", "is not one of when and code");
        cache.code = setting.text();
      }
    }
  }
  return caches;
}

void overlay(Runtime& runtime, const Setting& table) {
  for (const auto& [key, setting] : table.members()) {
    if (key == "command") {
      runtime.command = setting.texts();
      setting.require(!runtime.command.empty() && runtime.command[0].starts_with('/'),
                      "must start with an absolute path");
    } else if (key == "source_file") {
      runtime.source_file = setting.text();
      setting.require(
          runtime.source_file.find_first_not_of(".-") == 0 && runtime.source_file.find('/') == std::string::npos,
          "must be a plain file name");
    } else if (key == "mounts") {
      runtime.mounts = read_mounts(setting);
    } else if (key == "system_mounts") {
      runtime.system_mounts = read_mounts(setting);
    } else if (key == "thread_variables") {
      runtime.thread_variables = setting.texts();
      for (const std::string& name : runtime.thread_variables) require_variable_name(setting, name);
    } else if (key == "preloads") {
      runtime.preloads = read_preloads(setting);
    } else if (key == "startup_variables") {
      runtime.startup_variables = setting.texts();
    } else if (key == "caches") {
      runtime.caches = read_caches(setting);
    } else {
      setting.require(key == "environment",
                      "is not one of command, source_file, mounts, system_mounts, environment, thread_variables, "
                      "preloads, startup_variables and caches");
      for (const auto& [name, value] : setting.members()) {
        require_variable_name(value, name);
        runtime.environment[name] = value.text();
      }
    }
  }
}

void overlay_all(std::map<std::string, Runtime>& runtimes, const Runtime& base, const toml::table& file) {
  const toml::node* tables = file.get("runtimes");
  if (tables == nullptr) return;
  for (const auto& [name, table] : Setting{*tables, "runtimes"}.members()) {
    table.require(is_made_of(name, "abcdefghijklmnopqrstuvwxyz0123456789._+-"),
                  "a runtime's name is made of a-z, 0-9 and ._+-");
    Runtime& runtime = runtimes.try_emplace(name, base).first->second;
    runtime.name = name;
    overlay(runtime, table);
    table.require(!runtime.command.empty(), "needs a command");
    table.require(!runtime.source_file.empty(), "needs a source_file");
  }
}

}  // namespace

Expected<std::vector<Runtime>> load_runtimes(const fs::path& config) {
  return read_config(config, [](const toml::table& file) {
    const EmbeddedFile& embedded = embedded::stock_runtimes().front();
    const toml::table stock = toml::parse(embedded.content, embedded.name);
    Runtime base;
    overlay(base, {stock.at("base"), "base"});

    std::map<std::string, Runtime> by_name;
    overlay_all(by_name, base, stock);
    overlay_all(by_name, base, file);

    std::vector<Runtime> runtimes;
    runtimes.reserve(by_name.size());
    for (auto& [name, runtime] : by_name) runtimes.push_back(std::move(runtime));
    return runtimes;
  });
}

}  // namespace glovebox::executor
