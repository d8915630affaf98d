#include <deque>
#include <mutex>

#include "cli/commands/commands.h"
#include "cli/credentials.h"
#include "cli/custody.h"
#include "cli/engine.h"
#include "cli/policy_file.h"
#include "cli/presenter.h"
#include "cli/services.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "pipeline/direct.h"

namespace glovebox::cli {
namespace {

bool is_ready(const Settings& settings) {
  try {
    store::Database database(database_url(settings));
    require_current_schema(database);
    return std::filesystem::exists(settings.keyring);
  } catch (const Failure&) {
    return false;
  }
}

// The places of the messages that have been read and not yet answered.
class Places {
 public:
  void push(std::string place) {
    const std::lock_guard lock(mutex_);
    places_.push_back(std::move(place));
  }

  std::string pop() {
    const std::lock_guard lock(mutex_);
    std::string place = std::move(places_.front());
    places_.pop_front();
    return place;
  }

 private:
  std::mutex mutex_;
  std::deque<std::string> places_;
};

}  // namespace

int run(Invocation invocation, const JobArguments& job) {
  Settings& settings = invocation.settings;
  const Credentials credentials(settings);
  const std::string traceparent = traceparent_of(job);
  FileService files(settings);
  JobInput input(job, files);
  Presenter presenter(job, invocation.json, files);
  if (settings.private_database && !is_ready(settings)) {
    local::Stack stack = open_stack(settings);
    start_private_database(stack, settings);
    say("The private database keeps running; `glovebox local down` stops it.");
  }
  // The results say all that a worker's log would.
  if (settings.log_level != LogLevel::kDebug) settings.log_level = LogLevel::kError;
  Engine engine(settings, {});
  const PolicyFile policy = open_policy_file(settings, invocation.flags, engine.stages());
  engine.check_database();

  // Jobs in hand are finished first: one that was cut off would be run again by the next worker to find it.
  const StopSignals signals;
  const pipeline::Custodian custodian(engine.stages(),
                                      custody_settings(settings, engine.stages().scrubber, policy.first), {});
  Places places;
  bool interrupted = false;
  const auto next_message = [&]() -> std::optional<Incoming> {
    auto message = signals.token().stop_requested() ? std::nullopt : input.next_message();
    interrupted = signals.token().stop_requested();
    if (interrupted || !message) return std::nullopt;
    places.push(input.place());
    auto signature = credentials.sign(*message);
    return Incoming{.bytes = std::move(*message), .signature = std::move(signature), .traceparent = traceparent};
  };
  const auto on_answer = [&](const pipeline::Answer& answer) {
    const std::string place = places.pop();
    answer.is_result ? presenter.result(answer.text.bytes()) : presenter.no_result(place, answer.text.bytes());
  };
  const std::size_t jobs = job.requests.empty() ? 1 : static_cast<std::size_t>(engine.pipeline().capacity().jobs);
  pipeline::run_directly(engine.stages(), engine.intake(), engine.pipeline(),
                         {jobs, next_message, on_answer, engine.patience()});
  if (interrupted && !job.requests.empty()) presenter.no_result(job.requests, "stopped before the end of the input");
  return presenter.exit_code();
}

}  // namespace glovebox::cli
