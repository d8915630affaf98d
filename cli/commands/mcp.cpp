#include "gateway/mcp.h"

#include <unistd.h>

#include <csignal>
#include <mutex>

#include "cli/commands/commands.h"
#include "cli/courier.h"
#include "cli/json.h"
#include "cli/secrets.h"
#include "ingest/parse.h"

namespace glovebox::cli {
namespace {

struct Arguments {
  std::string agent_id = "mcp";
  std::string profile = "default";
  std::string user_id;
  std::string workspace;
  std::int64_t timeout_s = 600;
};

// Each call has a courier to itself, and leaves it for the next. None is made before the first call, so that a broker
// which is away is an error that the model can report.
class Executor {
 public:
  Executor(const Invocation& invocation, std::chrono::seconds patience)
      : flags_(invocation.flags), patience_(patience) {}

  std::string execute(const RequestKey& key, const std::string& message, const std::stop_token& stop) {
    if (const auto request = ingest::parse_request(message).request; !request) throw Failure(request.error().message);
    std::unique_ptr<Courier> courier = take();
    const auto send = [&](const std::string& bytes) {
      std::array batch = {ingest::RawRequest{key.agent_id, bytes}};
      return or_throw(courier->send(batch).front());
    };
    const Origin origin = send(message);
    for (const auto end = std::chrono::steady_clock::now() + patience_;
         !stop.stop_requested() && std::chrono::steady_clock::now() < end;) {
      auto result = courier->next();
      if (!result || result->key != key || !(result->answers.empty() || may_answer(*result, origin))) continue;
      const std::lock_guard lock(mutex_);
      idle_.push_back(std::move(courier));
      return std::move(result->value);
    }
    send(ingest::cancel_message(key));
    throw Failure(fmt::format("none came within {} s, so it was cancelled; is a worker running?", patience_.count()));
  }

 private:
  std::unique_ptr<Courier> take() {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) {
      lock.unlock();
      return std::make_unique<Courier>(or_throw(load_settings(flags_)), /*listens=*/true);
    }
    std::unique_ptr<Courier> courier = std::move(idle_.back());
    idle_.pop_back();
    return courier;
  }

  Flags flags_;  // read afresh, since the local stack may have been started meanwhile
  std::chrono::seconds patience_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Courier>> idle_;
};

int mcp(const Invocation& invocation, const Arguments& given) {
  if (!ingest::is_id(given.agent_id)) throw Failure(fmt::format("--agent {}", ingest::kIdRule));
  if (!given.workspace.empty() && !ingest::is_id(given.workspace))
    throw Failure(fmt::format("--workspace {}", ingest::kIdRule));
  std::signal(SIGPIPE, SIG_IGN);
  const scrubber::Scrubber scrubber(readable_secrets(invocation.settings));
  TextInput input("-");
  Executor executor(invocation, std::chrono::seconds(given.timeout_s));
  gateway::serve_mcp({given.agent_id, given.profile, given.user_id, given.workspace, scrubber,
                      [&] { return input.next_line(8 * kMaxMessageBytes); },
                      [](const std::string& line) { write_all(STDOUT_FILENO, line + "\n"); },
                      [&](const auto&... call) { return executor.execute(call...); }});
  return kExitDone;
}

}  // namespace

void add_mcp_command(Command root) {
  const auto given = std::make_shared<Arguments>();
  const Command command =
      root.add("mcp", "Offer the tool execute_code over MCP, on standard input and output", "mcp --agent assistant",
               [given](const Invocation& call) { return mcp(call, *given); });
  command.option("--agent", given->agent_id, "The agent as which its jobs run (default: mcp)");
  command.option("--profile", given->profile, "The profile to run them under");
  command.option("--workspace", given->workspace, "A workspace, so that files are kept between calls");
  command.option("--user", given->user_id, "The user for whom the agent acts");
  command.option("--timeout", given->timeout_s, "Cancel a job after this many seconds without a result (default: 600)")
      .within(1, 86'400);
}

}  // namespace glovebox::cli
