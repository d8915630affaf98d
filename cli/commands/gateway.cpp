#include "gateway/gateway.h"

#include "auditor/proof/restores.h"
#include "auditor/proof/signer.h"
#include "auditor/ring.h"
#include "cli/address.h"
#include "cli/asker.h"
#include "cli/commands/commands.h"
#include "cli/credentials.h"
#include "cli/secrets.h"
#include "cli/services.h"
#include "cli/signals.h"
#include "core/files.h"

namespace glovebox::cli {
namespace {

// Or a burst of calls could take all of the server's, and keep the workers out.
constexpr std::ptrdiff_t kMostConnections = 12;

struct Arguments {
  std::string listen = "127.0.0.1:8420";
  std::string ready_file;
  bool behind_proxy = false;
  gateway::Options options;
};

gateway::Options options_of(const Arguments& given) {
  gateway::Options options = given.options;
  const auto address = parse_address(given.listen);
  if (!address) throw Failure("--listen takes HOST:PORT, or a port on loopback");
  if (options.certificate_file.empty() != options.private_key_file.empty())
    throw Failure("give both --tls-cert and --tls-key");
  options.secure = !options.certificate_file.empty() || given.behind_proxy;
  if (!options.secure && !address->is_loopback()) {
    throw Failure("keys would cross the network in the clear; give --tls-cert and --tls-key, or --behind-tls-proxy");
  }
  options.host = address->host;
  options.port = address->port;
  return options;
}

// With no key set, it makes one and issues it to itself, which the key ring entitles it to. A revocation stands.
SigningKey delegate_key(Settings settings, const KeyRing& ring, store::Database& database,
                        auditor::KeyDirectory& directory) {
  const bool own = settings.agent_key.empty();
  if (own) {
    settings.agent_key = settings.home / "gateway.pem";
    std::filesystem::create_directories(settings.home);
    create_file(settings.agent_key, SigningKey::generate().pem(), 0600);
  }
  SigningKey key = *Credentials(settings).key();
  const std::string id = key_id_of(key.public_key());
  if (own && directory.read(database)->find(id) == nullptr) {
    auditor::Journal journal(database, {});
    const auditor::Asker asker = AskerArguments{.reason = "the gateway's first start"}.asker(settings);
    std::ignore = auditor::issue_key(journal, ring, asker, {id, "gateway", key.public_key(), true});
  }
  const auto registry = directory.read(database);
  if (const AgentKey* issued = registry->find(id); issued != nullptr && issued->delegate && !issued->revoked_us)
    return key;
  throw Failure(
      fmt::format("{} is not a delegate key, or is revoked; make one with `glovebox keys issue gateway "
                  "--delegate --out FILE`, and give it as --agent-key",
                  settings.agent_key));
}

Expected<auditor::Filter> filter_of(const gateway::Fields& fields, const Settings& settings) {
  FilterArguments given;
  auditor::Filter& filter = given.filter;
  const std::map<std::string_view, std::vector<std::string>*> lists = {{"agent", &filter.agents},
                                                                       {"user", &filter.users},
                                                                       {"id", &filter.ids},
                                                                       {"since", &given.since},
                                                                       {"until", &given.until},
                                                                       {"status", &filter.statuses},
                                                                       {"rule", &filter.rules},
                                                                       {"severity", &given.severity},
                                                                       {"label", &filter.labels},
                                                                       {"text", &filter.texts},
                                                                       {"fingerprint", &filter.fingerprints},
                                                                       {"code-digest", &filter.code_digests},
                                                                       {"auth", &filter.auths},
                                                                       {"key-id", &filter.key_ids},
                                                                       {"topic", &filter.topics},
                                                                       {"partition", &filter.partitions},
                                                                       {"offset", &filter.offsets},
                                                                       {"granted", &filter.granted},
                                                                       {"trace-id", &filter.trace_ids},
                                                                       {"workspace", &filter.workspaces},
                                                                       {"backend", &filter.backends},
                                                                       {"host", &filter.hosts}};
  for (const auto& [name, value] : fields) {
    if (!lists.contains(name)) return fail("there is no filter named {}", name);
    lists.at(name)->push_back(value);
  }
  given.quiet = true;
  try {
    return resolve_recorded_filter(given, settings);
  } catch (const Failure& error) {
    return fail("{}", error.what());
  }
}

auditor::Checkpoint checkpoint_covering(std::int64_t size, store::Database& database, const KeyRing& ring,
                                        const Settings& settings) {
  std::optional<auditor::Checkpoint> latest;
  database.transact(store::Mode::kSnapshot, [&](store::Transaction& transaction) {
    latest = auditor::latest_stored_checkpoint(transaction, ring.public_keys());
  });
  if (latest && latest->size >= size) return std::move(*latest);
  return auditor::make_checkpoint(database, ring, settings.checkpoint_file,
                                  kept_checkpoints(settings, ring.public_keys()));
}

int run_gateway(const Invocation& invocation, const Arguments& given) {
  const Settings& settings = invocation.settings;
  const gateway::Options options = options_of(given);
  const StopSignals signals;
  const KeyRing ring = load_key_ring(settings);
  scrubber::Options scrubbing = readable_secrets(settings);
  use_key_ring(scrubbing, ring);
  const scrubber::Scrubber scrubber(std::move(scrubbing));
  const Logger log(scrubber, settings.log_level);
  const auto database = std::make_unique<store::Database>(database_url(settings), kMostConnections);
  require_current_schema(*database);
  auditor::Journal journal(*database, {});
  auditor::adopt_ring(journal, ring);
  auditor::KeyDirectory directory([&] { return KeyRing::load(settings.keyring).value_or(ring).public_keys(); });
  const SigningKey delegate = delegate_key(settings, ring, *database, directory);
  const store::FileStore files(*database, ring, std::chrono::seconds(settings.file_lifetime_s));
  const ingest::KafkaSettings kafka = kafka_settings(settings);

  const gateway::Services services{
      *database,
      ring,
      directory,
      files,
      scrubber,
      log,
      delegate,
      kafka,
      [&](const std::string& id) { return scrubber.holds_provider_secret(id); },
      [&](const gateway::Fields& fields) { return filter_of(fields, settings); },
      [&](std::int64_t size) { return checkpoint_covering(size, *database, ring, settings); }};
  const auto on_ready = [&](int port) {
    const std::string host = options.host.find(':') == std::string::npos ? options.host : "[" + options.host + "]";
    const std::string url = fmt::format("http{}://{}:{}", options.certificate_file.empty() ? "" : "s", host, port);
    log.info("ready", {{"url", scrubber.scrub(url)}});
    if (!given.ready_file.empty()) replace_file(given.ready_file, fmt::format("{{\"url\": \"{}\"}}\n", url), 0644);
  };
  gateway::serve(services, options, on_ready, signals.token());
  return kExitDone;
}

}  // namespace

void add_gateway_command(Command root) {
  const auto given = std::make_shared<Arguments>();
  const Command command =
      root.add("gateway", "Serve the HTTP API and the audit console", "gateway --listen 127.0.0.1:8420",
               [given](const Invocation& call) { return run_gateway(call, *given); });
  gateway::Options& options = given->options;
  command.option("--listen", given->listen, "HOST:PORT (default: 127.0.0.1:8420)");
  command.option("--tls-cert", options.certificate_file, "The certificate and its chain, in PEM");
  command.option("--tls-key", options.private_key_file, "Its private key, in PEM");
  command.flag("--behind-tls-proxy", given->behind_proxy,
               "A proxy adds TLS, so any address may be listened on without it");
  command.option("--calls-per-minute", options.calls_per_minute, "For each agent (default: 6000)")
      .within(1, 100'000'000);
  command.option("--max-upload-mb", options.max_upload_mb, "The largest file (default: 256)").within(1, 1024);
  command.option("--ready-file", given->ready_file, "A file to create, with the URL, once it is ready");
}

}  // namespace glovebox::cli
