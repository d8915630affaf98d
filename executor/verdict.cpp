#include "executor/verdict.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

namespace glovebox::executor {
namespace {

struct Consequence {
  Status status;
  std::string_view what;
  std::string_view advice;
};

Consequence consequence_of(Limit limit) {
  switch (limit) {
    case Limit::kWall:
      return {Status::kTimeout, "ran out of time", "Do less work, or ask for more in limits.wall_ms."};
    case Limit::kCpu:
      return {Status::kTimeout, "used up its CPU time", "Do less work, or ask for more in limits.cpu_ms."};
    case Limit::kMemory:
      return {Status::kOutOfMemory, "ran out of memory",
              "Hold less at once (files count too), or ask for more in limits.memory_mb."};
    case Limit::kProcesses:
      return {Status::kLimitExceeded, "could not start another process or thread",
              "Run fewer at once, or ask for more in limits.processes."};
    case Limit::kDisk:
      return {Status::kLimitExceeded, "filled its disk", "Write less, or ask for more in limits.disk_mb."};
    case Limit::kInodes:
      return {Status::kLimitExceeded, "made too many files and folders", "Make fewer."};
    case Limit::kOutputCap:
      return {Status::kLimitExceeded, "printed too much", "Print less, or write the data to a file."};
    case Limit::kOutput:
    case Limit::kCpuShare:
    case Limit::kOpenFiles:
      break;
  }
  return {Status::kLimitExceeded, "reached a limit", "Use less."};
}

void blame(Outcome& outcome, Limit limit, const Limits& limits) {
  const Consequence consequence = consequence_of(limit);
  outcome.status = consequence.status;
  outcome.reason = fmt::format("The job {} ({} is {}). {}", consequence.what, name_of(limit), limits.*field_of(limit),
                               consequence.advice);
}

std::string describe_signal(int signal) {
  const char* name = ::sigabbrev_np(signal);
  return fmt::format("The job was ended by signal {}{}.{}", signal, name ? fmt::format(" (SIG{})", name) : "",
                     signal == SIGSYS ? " The sandbox allows only the host's native system calls." : "");
}

}  // namespace

Outcome judge(const Facts& facts, const Limits& limits) {
  Outcome outcome{.limit_hit = facts.ended_by ? facts.ended_by : facts.refused_by,
                  .usage = facts.usage,
                  .behaviour = facts.behaviour};
  if (WIFEXITED(facts.wait_status)) {
    outcome.exit_code = WEXITSTATUS(facts.wait_status);
  } else {
    outcome.signal = WTERMSIG(facts.wait_status);
  }

  // The filter kills for a call of another architecture, and tells no listener.
  if (outcome.signal == SIGSYS) outcome.behaviour.events.push_back({Act::kSystemCall, "", "foreign-architecture"});

  if (facts.called_off) {
    outcome.status = Status::kCancelled;
    outcome.reason = "The job was stopped while it ran.";
  } else if (!facts.ended_by && outcome.exit_code == 0) {
    outcome.status = Status::kOk;
  } else if (outcome.limit_hit) {
    blame(outcome, *outcome.limit_hit, limits);
  } else {
    outcome.status = Status::kFailed;
    outcome.reason = outcome.signal ? describe_signal(*outcome.signal)
                                    : fmt::format("The job exited with code {}.", *outcome.exit_code);
  }
  return outcome;
}

}  // namespace glovebox::executor
