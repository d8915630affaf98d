#include "cli/local/service.h"

#include <thread>

#include "core/error.h"

namespace glovebox::cli::local {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kStartTime = 120s;
constexpr auto kStopTime = 60s;
constexpr int kStartTries = 10;

}  // namespace

void Service::start() {
  for (int tries = 1;; ++tries) {
    // One that ends while we wait was on its way down. Whoever stopped it may have started another.
    while (const std::optional<Process> running = find()) {
      if (await(*running, Log(log()))) return;
    }
    if (tries == 1) home_.progress(fmt::format("Starting {}", traits_.title));
    const Command command = prepare();
    const Log output(log());
    if (await(detach(command, output, [this](const Process& process) { remember(process); }), output)) return;
    if (tries == kStartTries || !may_pass(output.recent())) {
      output.report(fmt::format("{} ended while starting", traits_.title));
    }
    std::this_thread::sleep_for(tries * 200ms);
  }
}

void Service::stop() {
  const std::optional<Process> process = find();
  if (!process) return;
  home_.progress(fmt::format("Stopping {}", traits_.title));
  process->signal(traits_.stop_signal);
  process->signal(SIGCONT);  // a suspended process would not see the request
  if (process->ends_within(kStopTime)) return;

  home_.progress(fmt::format("Killing {}, which has not stopped in {} seconds", traits_.title, kStopTime.count()));
  process->signal(SIGKILL);
  if (!process->ends_within(kStopTime)) {
    throw Failure(fmt::format("{} (process {}) cannot be ended; check its disk", traits_.title, process->pid()));
  }
}

ServiceState Service::describe() {
  const std::optional<Process> process = find();
  return {std::string(traits_.name), process ? std::optional(process->pid()) : std::nullopt, log()};
}

std::filesystem::path Service::log() const { return home_.folder / "logs" / fmt::format("{}.log", traits_.name); }

void Service::remember(const Process& process) {
  home_.state.set(fmt::format("{}.process", traits_.name), process.identity());
}

std::optional<Process> Service::find() {
  return Process::with_identity(home_.state.get(fmt::format("{}.process", traits_.name)));
}

bool Service::await(const Process& process, const Log& output) {
  const Clock::time_point deadline = Clock::now() + kStartTime;
  while (!answers()) {
    if (process.ends_within(20ms)) return false;
    if (Clock::now() > deadline) {
      output.report(
          fmt::format("{} (process {}) has not answered in {} seconds; run `glovebox local down` and try again",
                      traits_.title, process.pid(), kStartTime.count()));
    }
  }
  return !process.ends_within({});
}

}  // namespace glovebox::cli::local
