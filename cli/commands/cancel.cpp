// `cancel`. The database is tried first, since it needs no worker and does not wait behind a flood. A job that is not
// there may still be in Kafka, so the cancellation follows it.
#include "pipeline/cancel.h"

#include "auditor/messages.h"
#include "cli/commands/commands.h"
#include "cli/courier.h"
#include "cli/json.h"
#include "cli/services.h"
#include "ingest/parse.h"

namespace glovebox::cli {
namespace {

struct Arguments {
  RequestKey key{.agent_id = "cli"};
  std::int64_t timeout_s = 10;
};

struct Reply {
  std::string state;  // `stopping`, `sent`, `refused`, or the job's status
  std::string sentence;
};

Reply reply_from(const Json& result) {
  if (result.at("accepted") != true) return {"refused", plain(result.at("reason"))};
  const std::string status = plain(result.at("status"));
  return {status, status == "cancelled" ? "It is cancelled." : fmt::format("it had already ended, as {}", status)};
}

std::optional<Reply> through_database(const Settings& settings, const RequestKey& key) {
  const Credentials credentials(settings);
  const KeyRing ring = load_key_ring(settings);
  const auto database = open_history(database_url(settings));
  std::optional<Reply> reply;
  auditor::Journal(*database, {}).write([&](auditor::Appender& appender) {
    const auto sender = credentials.prove(appender.transaction(), ring, key.agent_id);
    if (!sender) {
      reply = {"refused", sender.error().message};
    } else if (const auto [stopping, seq] = pipeline::cancel(appender, key, *sender, std::nullopt); stopping) {
      reply = {"stopping", "It will end as cancelled, unless it finishes first."};
    } else if (seq) {
      const auto records = auditor::load_records(appender.transaction(), {&*seq, 1});
      reply = reply_from(Json::parse(auditor::render_result(records.at(*seq)).value.bytes()));
    }
  });
  return reply;
}

Reply through_kafka(const Settings& settings, const Arguments& given) {
  Courier courier(settings, /*listens=*/true);
  std::array message = {ingest::RawRequest{given.key.agent_id, ingest::cancel_message(given.key)}};
  const Origin origin = or_throw(courier.send(message).front());
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(given.timeout_s);
  while (std::chrono::steady_clock::now() < deadline) {
    const auto published = courier.next();
    if (!published || published->key != given.key) continue;
    const Json result = Json::parse(published->value);
    if (result.at("accepted") == true ? result.at("status") != "held" : may_answer(*published, origin)) {
      return reply_from(result);
    }
  }
  return {"sent", "The cancellation waits in Kafka; no worker has answered yet."};
}

Reply ask(const Settings& settings, const Arguments& given) {
  std::error_code ignored;
  const bool has_database = !settings.database_url.empty() && std::filesystem::exists(settings.keyring, ignored);
  try {
    if (auto reply = has_database ? through_database(settings, given.key) : std::nullopt) return std::move(*reply);
  } catch (const store::Unavailable&) {
    if (settings.brokers.empty()) throw;
  }
  if (has_database && settings.brokers.empty()) return {"refused", "this agent has no job with this id"};
  return through_kafka(settings, given);
}

int cancel(const Invocation& invocation, const Arguments& given) {
  if (!ingest::is_id(given.key.id) || !ingest::is_id(given.key.agent_id)) {
    throw Failure(fmt::format("ID and --agent {}", ingest::kIdRule));
  }
  const auto [state, sentence] = ask(invocation.settings, given);
  const bool done = state == "stopping" || state == "sent" || state == "cancelled";
  if (invocation.json) {
    print_json({{"id", given.key.id}, {"agent_id", given.key.agent_id}, {"state", state}, {"reason", sentence}});
  } else {
    done ? print_line(sentence) : say("glovebox: not cancelled: " + sentence);
  }
  return done ? kExitDone : kExitFailed;
}

}  // namespace

void add_cancel_command(Command root) {
  const auto given = std::make_shared<Arguments>();
  const Command command = root.add("cancel", "Stop a job that waits, is held or runs", "cancel job-1 --agent analyst-7",
                                   [given](const Invocation& call) { return cancel(call, *given); });
  command.option("ID", given->key.id, "The request's id").required();
  command.option("--agent", given->key.agent_id, "Its agent (default: cli)");
  command.option("--timeout", given->timeout_s, "Seconds to wait for a worker's answer (default: 10)")
      .within(0, 86'400);
}

}  // namespace glovebox::cli
