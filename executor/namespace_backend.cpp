#include "executor/namespace_backend.h"

#include <fmt/format.h>

#include "executor/runner.h"

namespace glovebox::executor {
namespace {

class NamespaceBackend final : public Backend {
 public:
  NamespaceBackend(Host host, Options options) : host_(std::move(host)) {
    for (Runtime& runtime : options.runtimes) {
      const std::string language = runtime.name;
      runners_.try_emplace(language, host_, std::move(runtime), options);
    }
  }

  [[nodiscard]] std::string_view name() const override { return "namespaces"; }
  [[nodiscard]] std::vector<std::string> controls() const override { return host_.controls.names(); }

  Outcome run(const Job& job, OutputSink& output) override {
    const auto runner = runners_.find(job.language);
    if (runner != runners_.end()) return runner->second.run(job, output);

    std::vector<std::string_view> known;
    known.reserve(runners_.size());
    for (const auto& [language, unused] : runners_) known.push_back(language);
    return {.status = Status::kInvalid,
            .reason = fmt::format("There is no runtime for that language. Use one of: {}.", fmt::join(known, ", "))};
  }

 private:
  const Host host_;
  std::map<std::string, Runner, std::less<>> runners_;
};

// The first in full. The others often have the same remedy, and `doctor` gives each its own.
std::string describe_missing(const Host& host) {
  const auto& [first, cause] = *host.missing.begin();
  std::vector<std::string_view> others;
  for (const auto& [control, unused] : host.missing) {
    if (control != first) others.push_back(name_of(control));
  }
  return fmt::format("this host cannot give the sandbox control \"{}\": {}. {}{}", name_of(first), cause,
                     remedy_for(first),
                     others.empty() ? "" : fmt::format(" Also missing: {}.", fmt::join(others, ", ")));
}

}  // namespace

std::unique_ptr<Backend> make_namespace_backend(Options options) {
  Host host = survey_host(or_throw(controls_after_waivers(options.waived_controls)), options.job_uid);
  if (!host.missing.empty()) throw Failure(describe_missing(host));
  return std::make_unique<NamespaceBackend>(std::move(host), std::move(options));
}

}  // namespace glovebox::executor
