#include "cli/commands/commands.h"
#include "cli/sections.h"
#include "cli/services.h"

namespace glovebox::cli {
namespace {

void print_execution(const Json& shown) {
  std::vector<std::vector<std::string>> fields;
  for (const auto& [name, value] : shown.at("execution").items()) {
    if (!value.is_null() && name != "code_preview") fields.push_back({name, plain(value)});
  }
  print_table(fields);
  if (const Json& request = shown.at("request"); request.is_object()) {
    for (const char* name : {"code", "stdin"}) print_section(name, request.at(name));
  }
  if (const Json& result = shown.at("result"); result.is_object()) {
    for (const char* name : {"stdout", "stderr"}) print_section(name, result.at(name));
    print_list(result.at("files"), {"PATH", "MEDIA_TYPE", "SIZE", "SHA256", "WITHHELD"});
    print_list(result.at("redactions"), {"RULE", "WHERE", "COUNT"});
  }
  if (const Json& behaviour = shown.at("behaviour"); behaviour.is_object()) {
    print_list(behaviour.at("events"), {"KIND", "TARGET", "COUNT", "ROUTINE"});
  }
  print_list(shown.at("connections"),
             {"HOST", "PORT", "ADDRESS", "BYTES_SENT", "BYTES_RECEIVED", "CREDENTIAL", "ENDING"});
  print_list(shown.at("findings"), {"SEVERITY", "RULE", "LINE", "EXPLANATION"});
  print_list(shown.at("records"), {"SEQ", "HASH"});
}

std::optional<Scrubbed> find_execution(store::Database& database, const ShowArguments& arguments) {
  if (arguments.id.empty()) throw Failure("give a request's id, or --seq");
  auditor::Filter filter{.ids = {arguments.id}};
  if (!arguments.agent_id.empty()) filter.agents = {arguments.agent_id};
  const std::vector<Scrubbed> matches = auditor::list_executions(database, filter, {.limit = 2});
  if (matches.empty()) return std::nullopt;
  if (matches.size() > 1) throw Failure("more than one agent has used this id; choose one with --agent");
  return auditor::show_execution(database, plain(Json::parse(matches.front().bytes()).at("agent_id")), arguments.id);
}

}  // namespace

int audit_show(const Invocation& invocation, const ShowArguments& arguments) {
  const std::optional<std::int64_t>& seq = arguments.seq;
  const auto history = open_history(database_url(invocation.settings));
  const auto shown = seq ? auditor::show_record(*history, *seq) : find_execution(*history, arguments);
  if (!shown) {
    say(seq ? "glovebox: there is no such record" : "glovebox: there is no such execution");
    return kExitFailed;
  }
  if (invocation.json) {
    print_line(shown->bytes());
  } else if (seq) {
    print_line(Json::parse(shown->bytes()).dump(2));
  } else {
    print_execution(Json::parse(shown->bytes()));
  }
  return kExitDone;
}

}  // namespace glovebox::cli
