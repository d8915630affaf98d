#include "cli/commands/commands.h"
#include "cli/json.h"
#include "cli/services.h"
#include "core/clock.h"
#include "core/text.h"
#include "ingest/reader.h"

namespace glovebox::cli {
namespace {

std::string describe(const Json& alert) {
  const Json& own = alert.at("unmapped");
  std::string line = fmt::format(
      "{}Z  {:8}  {}  {} {}", rfc3339(alert.at("time").get<std::int64_t>() * 1000).substr(0, 19),
      plain(own.at("severity")), plain(own.at("rule")), plain(own.at("agent_id")), plain(own.at("request_id")));
  if (const Json& secret = own.at("secret"); !secret.is_null()) {
    line += fmt::format(": {} in {}", plain(secret.at("rule")), plain(secret.at("where")));
  }
  if (const auto count = alert.value("count", 1); count > 1) line += fmt::format(" (and {} like it)", count - 1);
  if (!own.at("line").is_null()) line += fmt::format(", line {}", plain(own.at("line")));
  if (!own.at("evidence").is_null()) line += fmt::format(": {}", trim(plain(own.at("evidence"))));
  return for_terminal(line, false);
}

}  // namespace

int alerts(const Invocation& invocation, bool follow) {
  ingest::TopicReader reader(kafka_settings(invocation.settings), Topic::kAlerts, ingest::TopicReader::From::kStart);
  while (follow || !reader.caught_up()) {
    const auto alert = reader.next(std::chrono::milliseconds(200));
    if (!alert) continue;
    try {
      print_line(invocation.json ? alert->value : describe(Json::parse(alert->value)));
    } catch (const Json::exception&) {
      say("glovebox: skipped a message that is not an alert");
    }
  }
  return kExitDone;
}

}  // namespace glovebox::cli
