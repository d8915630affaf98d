#include "executor/discarded_output.h"
#include "executor/namespace_backend.h"
#include "executor/runner.h"

namespace glovebox::executor {
namespace {

Check check_control(const Host& host, Control control) {
  Check check{.name = fmt::format("sandbox {}", name_of(control))};
  if (const auto missing = host.missing.find(control); missing != host.missing.end()) {
    check.detail = missing->second;
    check.remedy = remedy_for(control);
    return check;
  }
  check.passed = true;
  check.detail = host.controls.has(control) ? "in force" : "waived";
  for (const Hierarchy& hierarchy : host.hierarchies) {
    if (!hierarchy.controls.has(control)) continue;
    check.detail = fmt::format("cgroup v{} at {}", hierarchy.unified ? 2 : 1, hierarchy.folder.string());
  }
  return check;
}

// An empty program is valid in any language that runs from source.
Check check_runtime(const Host& host, const Runtime& runtime, const Options& options) {
  Check check{.name = fmt::format("runtime {}", runtime.name)};
  DiscardedOutput output;
  Runner runner(host, runtime, options);
  const Outcome outcome = runner.run({.language = runtime.name}, output);
  check.passed = outcome.status == Status::kOk;
  check.detail = check.passed ? fmt::format("{} runs in the sandbox", runtime.command.at(0)) : outcome.reason;
  if (const std::string trouble = runner.template_trouble(); check.passed && !trouble.empty()) {
    check.detail += fmt::format(", but starts cold: {}", trouble);
  }
  if (!check.passed) {
    check.remedy = fmt::format("Install {}, or set `command` and `mounts` under [runtimes.{}] in glovebox.toml.",
                               runtime.command.at(0), runtime.name);
  }
  return check;
}

void check_all(const Options& options, Controls wanted, std::vector<Check>& checks) {
  const Host host = survey_host(wanted, options.job_uid);
  // A trial sandbox stops at its first failure, and then says nothing of the other controls or of any runtime.
  if (!host.rehearsed) {
    for (const auto& [control, cause] : host.missing) checks.push_back(check_control(host, control));
    return;
  }
  for (const Control control : Controls::all().list()) checks.push_back(check_control(host, control));
  for (const Runtime& runtime : options.runtimes) checks.push_back(check_runtime(host, runtime, options));
}

}  // namespace

std::vector<Check> check_host(const Options& options) {
  std::vector<Check> checks;
  const Expected<Controls> wanted = controls_after_waivers(options.waived_controls);
  if (!wanted) checks.push_back({"sandbox waivers", false, wanted.error().message, "Correct or remove the waiver."});
  try {
    check_all(options, wanted.value_or(Controls::all()), checks);
  } catch (const std::exception& failure) {
    checks.push_back({"sandbox", false, failure.what(), "Compare the host with the requirements in docs/sandbox.md."});
  }
  return checks;
}

}  // namespace glovebox::executor
