#include "executor/warm/template.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/embedded.h"
#include "executor/confine/system.h"
#include "executor/job_plan.h"
#include "executor/warm/choice.h"

namespace glovebox::embedded {
std::span<const EmbeddedFile> native_module();
}

namespace glovebox::executor {
namespace {

TemplatePlan plan_template(const Runtime& runtime, const std::vector<std::string>& modules, const Limits& limits) {
  JobPlan empty_job = plan_job(runtime, {.limits = limits});
  return {std::move(empty_job.command), std::move(empty_job.environment),
          fmt::format("__import__('sys').path.insert(0, '{}')\n__import__('glovebox_template').start('{}'.split())\n",
                      kSupportFolder, fmt::join(modules, " "))};
}

}  // namespace

Template::Template(const Launcher& launcher, const Runtime& runtime, std::vector<std::string> modules,
                   const Limits& limits)
    : modules_(std::move(modules)) {
  auto [near_end, far_end] = make_channel();
  orders_ = std::move(near_end);
  const Fd plan = write_plan(plan_template(runtime, modules_, limits));
  const Fd native = sealed_file("native", embedded::native_module().front().content);
  const Limits usual;
  launcher.send({.kind = Order::Kind::kTemplate, .disk_bytes = usual.disk_mb << 20, .inodes = usual.inodes},
                std::array{far_end.get(), plan.get(), native.get()});
  far_end.reset();

  const auto report =
      wait_readable(orders_.get(), std::chrono::seconds(60)) ? receive_report(orders_.get()) : std::nullopt;
  if (!report) throw Failure("the interpreter ended or hung before it was ready to fork jobs");
  memory_kb_ = report->body.exit.memory_kb;
}

// After its first report a template is silent until it fails.
bool Template::alive() const { return !wait_readable(orders_.get(), {}); }

bool Template::has_package(std::string_view package) const {
  return std::ranges::any_of(modules_, [&](const std::string& module) { return package_of(module) == package; });
}

void Template::send(const Order& order, std::span<const int> fds) const {
  if (!send_message(orders_.get(), order, fds)) throw_errno("cannot reach the template");
}

}  // namespace glovebox::executor
