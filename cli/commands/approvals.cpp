// `approvals list`, `show`, `approve` and `reject`.
#include "auditor/approvals.h"

#include <fmt/format.h>

#include "cli/asker.h"
#include "cli/commands/commands.h"
#include "cli/sections.h"
#include "cli/services.h"
#include "cli/signing.h"
#include "ingest/inbox.h"

namespace glovebox::cli {
namespace {

struct Arguments {
  std::string id;
  std::string agent_id;
  std::string digest;
  AskerArguments asker;
  std::int64_t limit = 1000;
  bool all = false;

  [[nodiscard]] std::optional<std::string> agent() const {
    return agent_id.empty() ? std::nullopt : std::optional(agent_id);
  }
};

PublicKeys signers(const Settings& settings) {
  if (auto keys = public_keys(settings)) return std::move(*keys);
  throw Failure("held jobs are checked against their signatures; give --keyring or --public-keys");
}

// With no agent given, a job that waits comes before those that are settled.
std::optional<RequestKey> find_key(store::Database& database, const PublicKeys& keys, const Arguments& given) {
  for (const bool settled_too : {false, true}) {
    const auto rows = auditor::list_held(database, keys, {given.agent(), given.id, settled_too, 2});
    if (rows.size() > 1) throw Failure("more than one agent has used this id; choose one with --agent");
    if (!rows.empty()) return RequestKey{plain(Json::parse(rows.front().bytes()).at("agent_id")), given.id};
  }
  say("glovebox: no such job was held; see `glovebox approvals list`");
  return std::nullopt;
}

int list(const Invocation& invocation, const Arguments& given) {
  const Settings& settings = invocation.settings;
  const auto rows = auditor::list_held(*open_history(database_url(settings)), signers(settings),
                                       {given.agent(), std::nullopt, given.all, given.limit});
  std::vector<std::vector<std::string>> table = {{"ID", "AGENT", "STATE", "HELD", "EXPIRES", "RULES"}};
  for (const Scrubbed& line : rows) {
    if (invocation.json) print_line(line.bytes());
    const Json row = Json::parse(line.bytes());
    table.push_back({plain(row.at("id")), plain(row.at("agent_id")), plain(row.at("state")),
                     row.value("held_at", "-").substr(0, 19), row.value("expires_at", "-").substr(0, 19),
                     fmt::to_string(fmt::join(row.value("rules", std::vector<std::string>()), ", "))});
  }
  if (!invocation.json) print_table(table);
  if (std::ssize(rows) == given.limit) say("There may be more; raise --limit.");
  return kExitDone;
}

void print_job(const Json& shown) {
  std::vector<std::vector<std::string>> fields;
  for (const char* name : {"id", "agent_id", "user_id", "state", "held_at", "expires_at", "profile", "workspace",
                           "language", "secrets", "labels", "limits", "request_digest", "seq", "decision"}) {
    if (const Json value = shown.value(name, Json()); !value.empty()) fields.push_back({name, plain(value)});
  }
  print_table(fields);
  print_list(shown.value("findings", Json()), {"SEVERITY", "RULE", "LINE", "EXPLANATION"});
  for (const char* name : {"reason", "task", "code", "stdin"}) print_section(name, shown.value(name, Json()));
  const Json files = shown.value("files", Json());
  print_list(files, {"PATH", "MEDIA_TYPE", "SIZE", "SHA256", "REF", "WITHHELD"});
  for (const Json& file : files) print_section("file " + file.at("path").dump(), file.value("content", Json()));
}

int show(const Invocation& invocation, const Arguments& given) {
  const auto database = open_history(database_url(invocation.settings));
  const PublicKeys keys = signers(invocation.settings);
  const auto key = find_key(*database, keys, given);
  const auto document = key ? auditor::show_held(*database, keys, *key) : std::nullopt;
  if (!document) return kExitFailed;
  const Json shown = Json::parse(document->bytes());
  invocation.json ? print_line(document->bytes()) : print_job(shown);
  if (shown.at("state") != name_of(auditor::Standing::kDamaged)) return kExitDone;
  say("glovebox: this job's record is damaged, so its text is not shown; run `glovebox audit verify`");
  return kExitFailed;
}

int decide(const Invocation& invocation, const Arguments& given, bool approves) {
  const Settings& settings = invocation.settings;
  const auditor::Asker asker = given.asker.asker(settings);
  Signing signing(settings);
  const auto key = find_key(*signing.database, signing.keys.public_keys(), given);
  if (!key) return kExitFailed;

  const auto wake = [&](store::Transaction& transaction) { ingest::Inbox::wake(transaction, *key); };
  const auto seq = auditor::decide_held(signing.journal, signing.keys, asker, {*key, approves, given.digest}, wake);
  if (!seq) {
    say("glovebox: " + seq.error().message);
    return kExitFailed;
  }
  const std::string_view state = name_of(approves ? auditor::Standing::kApproved : auditor::Standing::kRejected);
  if (invocation.json) {
    print_json({{"id", key->id}, {"agent_id", key->agent_id}, {"state", state}, {"seq", *seq}});
  } else {
    print_line(fmt::format("{} of {} is {}, in record {}.", key->id, key->agent_id, state, *seq));
  }
  return kExitDone;
}

}  // namespace

void add_approval_commands(Command approvals) {
  const auto given = std::make_shared<Arguments>();
  const Command listing = approvals.add("list", "List the jobs that wait, the oldest first", "approvals list",
                                        [given](const Invocation& call) { return list(call, *given); });
  listing.option("--agent", given->agent_id, "Only this agent's");
  listing.option("--limit", given->limit, "At most this many (default: 1000)").within(1, 1'000'000);
  listing.flag("--all", given->all, "Those that were decided or expired too");

  const Command showing = approvals.add("show", "Show a held job's code and findings", "approvals show job-1",
                                        [given](const Invocation& call) { return show(call, *given); });
  const Command approving =
      approvals.add("approve", "Let a held job run", "approvals approve job-1 --reason 'planned test'",
                    [given](const Invocation& call) { return decide(call, *given, true); });
  const Command rejecting =
      approvals.add("reject", "Deny a held job; its agent is told the reason", "approvals reject job-1 --reason 'no'",
                    [given](const Invocation& call) { return decide(call, *given, false); });
  for (const Command& command : {showing, approving, rejecting}) {
    command.option("ID", given->id, "The request's id").required();
    command.option("--agent", given->agent_id, "Its agent, if several have used the id");
  }
  for (const Command& command : {approving, rejecting}) {
    given->asker.add_to(command);
    command.option("--digest", given->digest, "Only if the request has this digest, from `approvals show`");
  }
}

}  // namespace glovebox::cli
