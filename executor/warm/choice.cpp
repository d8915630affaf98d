#include "executor/warm/choice.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "executor/cgroup/hierarchy.h"

namespace glovebox::executor {
namespace {

using Packages = std::set<std::string_view>;

// With fewer, an interpreter may be unable to start, and only a cold start finds that out.
constexpr std::int64_t kFewestOpenFiles = 16;

constexpr std::string_view kLastResort = "standard";

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

void add_imports(std::string_view code, Packages& packages) {
  if (!contains(code, "import")) return;
  for (const std::string_view statement : split(code, "\r\n;:")) {
    if (!contains(statement, "import")) continue;
    const std::vector<std::string_view> words = split(statement.substr(0, statement.find('#')), " \t,");
    if (words.size() < 2) continue;
    if (words[0] == "from") packages.insert(package_of(words[1]));
    if (words[0] != "import") continue;
    for (std::size_t i = 1; i < words.size(); ++i) {
      if (words[i - 1] != "as") packages.insert(package_of(words[i]));
    }
  }
}

Packages imports_of(const Job& job) {
  Packages packages;
  add_imports(job.code, packages);
  for (const InputFile& file : job.files) {
    if (file.path.ends_with(".py")) add_imports(file.content, packages);
  }
  return packages;
}

// A template has already read its environment.
bool needs_cold_start(const Runtime& runtime, const Job& job) {
  for (const auto& variable : job.environment) {
    const auto begins_name = [&](const std::string& prefix) { return variable.first.starts_with(prefix); };
    if (runtime.environment.contains(variable.first) || std::ranges::any_of(runtime.thread_variables, begins_name) ||
        std::ranges::any_of(runtime.startup_variables, begins_name)) {
      return true;
    }
  }
  return job.limits.open_files < kFewestOpenFiles;
}

// As in `os.environ["OMP_NUM_THREADS"] = "2"` ahead of `import numpy`.
bool may_configure_its_imports(const Runtime& runtime, const Job& job) {
  if (!contains(job.code, "environ") && !contains(job.code, "putenv")) return false;
  return std::ranges::any_of(runtime.startup_variables,
                             [&](const std::string& prefix) { return contains(job.code, prefix); });
}

}  // namespace

std::string_view package_of(std::string_view module) { return module.substr(0, module.find('.')); }

std::vector<std::string_view> choose_preloads(const Runtime& runtime, const Job& job) {
  if (runtime.preloads.empty() || needs_cold_start(runtime, job)) return {};
  const Packages imported = may_configure_its_imports(runtime, job) ? Packages() : imports_of(job);

  std::string_view best;
  std::string_view bare;
  std::tuple<bool, std::ptrdiff_t, std::ptrdiff_t> best_score;
  for (const auto& [name, modules] : runtime.preloads) {
    Packages held;
    for (const std::string& module : modules) held.insert(package_of(module));
    const auto wanted = std::ranges::count_if(held, [&](std::string_view each) { return imported.contains(each); });
    const std::tuple score(wanted > 0 && name != kLastResort, wanted, -std::ssize(held));
    if (held.empty()) bare = name;
    if (score > best_score) std::tie(best, best_score) = std::pair(std::string_view(name), score);
  }
  std::vector<std::string_view> choices = {best, bare};
  std::erase(choices, std::string_view());
  return choices;
}

}  // namespace glovebox::executor
