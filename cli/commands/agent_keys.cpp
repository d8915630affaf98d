// `keys issue`, `list` and `revoke`.
#include "auditor/agent_keys.h"

#include "cli/asker.h"
#include "cli/commands/commands.h"
#include "cli/json.h"
#include "cli/secrets.h"
#include "cli/services.h"
#include "cli/signing.h"
#include "core/clock.h"
#include "core/encoding.h"
#include "core/files.h"
#include "core/text.h"
#include "ingest/inbox.h"
#include "ingest/parse.h"

namespace glovebox::cli {
namespace {

struct Arguments {
  std::string agent_id;
  std::string key_id;
  std::string out;
  std::string public_key_file;
  bool delegate = false;
  bool api = false;
  std::string console;
  AskerArguments asker{.reason = "none given"};
};

int refuse(const Error& error) {
  say("glovebox: " + error.message);
  return kExitFailed;
}

std::string read_public_key(const std::string& path) {
  auto key = public_key_from_pem(TextInput(path).rest(1 << 16));
  if (!key) throw Failure(fmt::format("{}: {}", path, key.error().message));
  return std::move(*key);
}

// A key, and its secret half if Glovebox made it.
std::pair<AgentKey, std::string> make_key(const Arguments& given) {
  if (const auto role = given.api ? Role::kApi : from_name<Role>(given.console)) {
    std::string secret = make_bearer_key();
    return {{.id = key_id_of(secret), .agent_id = given.agent_id, .role = role, .digest = digest_of_bearer_key(secret)},
            secret + "\n"};
  }
  const auto made = given.public_key_file.empty() ? std::optional(SigningKey::generate()) : std::nullopt;
  const std::string public_key = made ? made->public_key() : read_public_key(given.public_key_file);
  return {{key_id_of(public_key), given.agent_id, public_key, given.delegate}, made ? made->pem() : ""};
}

std::string_view kind_of(const AgentKey& key) {
  if (key.role) return name_of(*key.role);
  return key.delegate ? "delegate" : "agent";
}

std::string_view consequence_of(const AgentKey& key) {
  if (key.role == Role::kApi) return "can now use the gateway, and cannot send unsigned messages to Kafka";
  if (key.role) return "can now sign in to the console";
  return key.delegate ? "can now sign for any agent" : "must now sign every message";
}

// The file is written first: a key on record that nobody holds would lock its agent out.
int issue(const Invocation& invocation, const Arguments& given) {
  const Settings& settings = invocation.settings;
  if (!ingest::is_id(given.agent_id)) throw Failure(fmt::format("AGENT {}", ingest::kIdRule));
  if (scrubber::Scrubber(readable_secrets(settings)).holds_provider_secret(given.agent_id)) {
    throw Failure("AGENT holds a secret, and ids are kept for ever");
  }
  const auditor::Asker asker = given.asker.asker(settings);
  const auto [key, secret] = make_key(given);
  Signing signing(settings);
  if (!given.out.empty() && !create_file(std::filesystem::absolute(given.out), secret, 0600)) {
    throw Failure(fmt::format("{} exists; give --out a new path", given.out));
  }
  const auto seq = auditor::issue_key(signing.journal, signing.keys, asker, key);
  if (!seq) return refuse(seq.error());

  const bool prints_key = !secret.empty() && given.out.empty();
  if (invocation.json) {
    Json shown = {{"key_id", key.id}, {"agent_id", key.agent_id}, {"delegate", key.delegate}, {"seq", *seq}};
    if (prints_key) shown[key.role ? "key" : "private_key"] = key.role ? trim(secret) : secret;
    print_json(shown);
    return kExitDone;
  }
  if (prints_key) print_line(trim(secret));
  say(fmt::format("Issued the key {} to {}, who {}. Glovebox cannot show it again.", key.id, key.agent_id,
                  consequence_of(key)));
  return kExitDone;
}

int list(const Invocation& invocation, const Arguments& given) {
  const auto signers = public_keys(invocation.settings);
  if (!signers) throw Failure("agents' keys are checked against their signatures; give --keyring or --public-keys");
  const auto registry =
      auditor::KeyDirectory([&] { return *signers; }).read(*open_history(database_url(invocation.settings)));
  std::vector<std::vector<std::string>> table = {{"KEY", "AGENT", "KIND", "STATE", "ISSUED (UTC)", "REVOKED (UTC)"}};
  for (const AgentKey& key : registry->keys()) {
    if (!given.agent_id.empty() && key.agent_id != given.agent_id) continue;
    const char* const unrevoked = key.is_verified() ? "active" : "unverified";
    const Json row = {{"key_id", key.id},
                      {"agent_id", key.agent_id},
                      {"delegate", key.delegate},
                      {"kind", kind_of(key)},
                      {"state", key.revoked_us ? "revoked" : unrevoked},
                      {"public_key", to_base64(key.public_key)},
                      {"issued_at", rfc3339(key.issued_us)},
                      {"revoked_at", key.revoked_us ? Json(rfc3339(*key.revoked_us)) : Json()}};
    if (invocation.json) print_json(row);
    table.push_back({key.id, key.agent_id, plain(row.at("kind")), plain(row.at("state")),
                     plain(row.at("issued_at")).substr(0, 19), plain(row.at("revoked_at")).substr(0, 19)});
  }
  if (!invocation.json) print_table(table);
  return kExitDone;
}

int revoke(const Invocation& invocation, const Arguments& given) {
  const auditor::Asker asker = given.asker.asker(invocation.settings);
  Signing signing(invocation.settings);
  std::int64_t denied = 0;
  const auto seq = auditor::revoke_key(
      signing.journal, signing.keys, asker, given.key_id,
      [&](store::Transaction& transaction) { denied = ingest::Inbox::revoke(transaction, given.key_id); });
  if (!seq) return refuse(seq.error());
  invocation.json ? print_json({{"key_id", given.key_id}, {"denied_jobs", denied}, {"seq", *seq}})
                  : print_line(fmt::format("Revoked {}. Waiting jobs that are now denied: {}.", given.key_id, denied));
  return kExitDone;
}

}  // namespace

void add_agent_key_commands(Command keys) {
  const auto given = std::make_shared<Arguments>();
  const Command issuing =
      keys.add("issue", "Give an agent a key with which to sign", "keys issue analyst-7 --out analyst-7.pem",
               [given](const Invocation& call) { return issue(call, *given); });
  issuing.option("AGENT", given->agent_id, "The agent's id, or a delegate's name").required();
  const Option own =
      issuing.option("--public-key", given->public_key_file, "Make no key, and record the one in this PEM file");
  issuing.option("-o,--out", given->out, "A new file for the secret (default: standard output)").excludes(own);
  const Option delegate =
      issuing.flag("--delegate", given->delegate, "The key may sign for any agent, as a gateway's must");
  const Option api =
      issuing.flag("--api", given->api, "Make an API key for the gateway").excludes(own).excludes(delegate);
  issuing.option("--console", given->console, "Make a key with which the person AGENT signs in to the console")
      .one_of({"viewer", "approver"})
      .excludes(own)
      .excludes(delegate)
      .excludes(api);

  keys.add("list", "List agents' keys", "keys list --agent analyst-7",
           [given](const Invocation& call) { return list(call, *given); })
      .option("--agent", given->agent_id, "Only this agent's");

  const Command revoking = keys.add("revoke", "Revoke an agent's key, and deny its waiting jobs",
                                    "keys revoke 5f0c2a9e41d7b386 --reason 'laptop lost'",
                                    [given](const Invocation& call) { return revoke(call, *given); });
  revoking.option("KEY", given->key_id, "Its id, from `keys list`").required();
  for (const Command& command : {issuing, revoking}) given->asker.add_to(command);
}

}  // namespace glovebox::cli
