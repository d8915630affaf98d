// `provision`: what the administrators of existing services have to run. It connects to nothing.
#include <fmt/format.h>

#include <algorithm>

#include "cli/commands/commands.h"
#include "cli/json.h"
#include "cli/options.h"
#include "ingest/topics.h"
#include "policy/profiles.h"
#include "store/url.h"

namespace glovebox::cli {
namespace {

constexpr auto kParts = names("topics", "acls", "sql");

struct Arguments {
  std::string part;
  std::string worker = "User:glovebox-worker";
  std::string agent = "User:glovebox-agent";
  std::string security = "User:glovebox-security";
  std::string auditor = "User:glovebox-auditor";
};

Json plan_topics(const ingest::KafkaSettings& kafka, const policy::Profiles& profiles) {
  Json topics = Json::array();
  const auto add = [&](const std::string& name, Topic kind) {
    const ingest::TopicShape shape = ingest::shape_of(kind);
    ingest::Properties config = shape.config;
    config["max.message.bytes"] = "1048588";
    topics.push_back({{"name", name}, {"partitions", shape.partitions}, {"config", config}});
  };
  for (std::size_t i = 0; i < kafka.topics.size(); ++i) add(kafka.topics[i], static_cast<Topic>(i));
  for (const std::string& name : profiles.results_topics()) {
    if (name != kafka.topic(Topic::kResults)) add(name, Topic::kResults);
  }
  return topics;
}

Json plan_acls(const ingest::KafkaSettings& kafka, const policy::Profiles& profiles, const Arguments& given) {
  Json acls = Json::array();
  const auto allow = [&](const std::string& principal, const char* operation, const char* type,
                         const std::string& name) {
    acls.push_back({{"principal", principal}, {"operation", operation}, {"type", type}, {"name", name}});
  };
  allow(given.worker, "Read", "group", kafka.group);
  for (const Topic topic : {Topic::kRequests, Topic::kCheckpoints})
    allow(given.worker, "Read", "topic", kafka.topic(topic));
  for (const Json& topic : plan_topics(kafka, profiles)) {
    if (topic.at("name") != kafka.topic(Topic::kRequests))
      allow(given.worker, "Write", "topic", plain(topic.at("name")));
  }
  allow(given.agent, "Write", "topic", kafka.topic(Topic::kRequests));
  allow(given.agent, "Read", "topic", kafka.topic(Topic::kResults));
  for (const auto& [id, agent] : profiles.listed_agents()) {
    if (agent.results_topic.empty()) continue;
    allow("User:" + id, "Write", "topic", kafka.topic(Topic::kRequests));
    allow("User:" + id, "Read", "topic", agent.results_topic);
  }
  for (const Topic topic : {Topic::kAlerts, Topic::kDeadLetters})
    allow(given.security, "Read", "topic", kafka.topic(topic));
  allow(given.auditor, "Read", "topic", kafka.topic(Topic::kCheckpoints));
  return acls;
}

std::string identifier_in(const std::string& url, const char* keyword, const char* otherwise) {
  const auto parts = or_throw(store::parse_url(url));
  std::string quoted = "\"";
  for (const char c : parts.contains(keyword) ? parts.at(keyword) : otherwise) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::vector<std::string> plan_sql(const Settings& settings) {
  const auto url = [&](const std::string& set) { return settings.private_database ? "" : set; };
  const std::string database = identifier_in(url(settings.database_url), "dbname", "glovebox");
  const std::string owner = identifier_in(url(settings.admin_database_url), "user", "glovebox_migrator");
  std::vector<std::string> logins = {owner};
  for (const std::string& login : {identifier_in(url(settings.database_url), "user", "glovebox_worker"),
                                   identifier_in(url(settings.compliance_database_url), "user", "glovebox_officer")}) {
    if (std::ranges::count(logins, login) == 0) logins.push_back(login);
  }
  std::vector<std::string> statements;
  statements.reserve(logins.size());
  for (const std::string& login : logins) statements.push_back(fmt::format("CREATE ROLE {} LOGIN;", login));
  statements.insert(
      statements.end(),
      {"DO $$ BEGIN CREATE ROLE glovebox_reader; EXCEPTION WHEN duplicate_object THEN END $$;",
       fmt::format("CREATE DATABASE {} ENCODING 'UTF8' TEMPLATE template0;", database),
       fmt::format("REVOKE ALL ON DATABASE {} FROM PUBLIC;", database),
       fmt::format("GRANT CONNECT ON DATABASE {} TO {}, glovebox_reader;", database, fmt::join(logins, ", ")),
       fmt::format("GRANT CREATE ON DATABASE {} TO {};", database, owner)});
  return statements;
}

void print_topics(const Json& topics, const std::string& server) {
  print_line("# Topics. On a secured cluster, add --command-config FILE here and below.");
  for (const Json& topic : topics) {
    std::string line = fmt::format("kafka-topics.sh {} --create --if-not-exists --topic {} --partitions {}", server,
                                   shell_quoted(plain(topic.at("name"))), plain(topic.at("partitions")));
    for (const auto& [name, value] : topic.at("config").items())
      line += fmt::format(" --config {}={}", name, plain(value));
    print_line(line);
  }
}

void print_acls(const Json& acls, const std::string& server) {
  print_line("# The least ACLs. A reader that joins a consumer group also needs Read on that group.");
  for (const Json& acl : acls) {
    print_line(fmt::format("kafka-acls.sh {} --add --allow-principal {} --operation {} --{} {}", server,
                           shell_quoted(plain(acl.at("principal"))), plain(acl.at("operation")), plain(acl.at("type")),
                           shell_quoted(plain(acl.at("name")))));
  }
}

int provision(const Invocation& invocation, const Arguments& given) {
  const Settings& settings = invocation.settings;
  const policy::Profiles profiles = or_throw(policy::load_profiles(settings.config));
  const ingest::KafkaSettings kafka{.group = settings.group,
                                    .topics = {settings.requests_topic, settings.results_topic, settings.alerts_topic,
                                               settings.dead_letters_topic, settings.checkpoints_topic}};
  Json plan = {{"topics", plan_topics(kafka, profiles)},
               {"acls", plan_acls(kafka, profiles, given)},
               {"sql", plan_sql(settings)}};
  if (!given.part.empty()) plan = Json{{given.part, plan.at(given.part)}};
  if (invocation.json) {
    print_json(plan);
    return kExitDone;
  }
  const std::string server =
      "--bootstrap-server " + (settings.brokers.empty() ? "\"$BROKERS\"" : shell_quoted(settings.brokers));
  if (plan.contains("topics")) print_topics(plan.at("topics"), server);
  if (plan.contains("acls")) print_acls(plan.at("acls"), server);
  if (!plan.contains("sql")) return kExitDone;
  print_line(
      "-- Roles and the database. Give each login a password, and then run `glovebox migrate`, which grants the rest.");
  for (const Json& statement : plan.at("sql")) print_line(plain(statement));
  return kExitDone;
}

}  // namespace

void add_provision_command(Command root) {
  const auto given = std::make_shared<Arguments>();
  const Command command =
      root.add("provision", "Print the topics, ACLs and roles that existing services need", "provision sql | psql",
               [given](const Invocation& call) { return provision(call, *given); });
  command.option("PART", given->part, "Only this part").one_of({kParts.begin(), kParts.end()});
  command.option("--worker-principal", given->worker, "The workers' principal (default: User:glovebox-worker)");
  command.option("--agent-principal", given->agent, "That of agents on the shared results topic");
  command.option("--security-principal", given->security, "That of the readers of alerts and dead letters");
  command.option("--auditor-principal", given->auditor, "That of the readers of checkpoints");
}

}  // namespace glovebox::cli
