#include "executor/runner_backend.h"

#include <fmt/format.h>

#include "executor/runner.h"

namespace glovebox::executor {
namespace {

class RunnerBackend final : public Backend {
 public:
  RunnerBackend(std::string name, Host host, Options options) : name_(std::move(name)), host_(std::move(host)) {
    for (Runtime& runtime : options.runtimes) {
      const std::string language = runtime.name;
      runners_.try_emplace(language, host_, std::move(runtime), options);
    }
  }

  [[nodiscard]] std::string_view name() const override { return name_; }
  [[nodiscard]] std::string image() const override { return host_.container ? host_.container->image_digest : ""; }

  [[nodiscard]] std::vector<std::string> controls() const override {
    std::vector<std::string> names = host_.controls.names();
    if (host_.has_own_kernel()) names.emplace_back("own-kernel");
    return names;
  }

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
  const std::string name_;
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

std::unique_ptr<Backend> make_runner_backend(std::string name, Host host, Options options) {
  if (!host.missing.empty()) throw Failure(describe_missing(host));
  return std::make_unique<RunnerBackend>(std::move(name), std::move(host), std::move(options));
}

}  // namespace glovebox::executor
