#include "cli/local/kafka.h"

#include <librdkafka/rdkafka.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "cli/local/host.h"
#include "cli/local/ports.h"
#include "core/crypto.h"
#include "core/encoding.h"
#include "core/files.h"

namespace glovebox::cli::local {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPortKey = "kafka.port";

// The quorum is static, since a dynamic one stores the controller's port in its log, and the port may have to change.
constexpr std::string_view kListeners = R"(
listeners=PLAINTEXT://127.0.0.1:{0},CONTROLLER://127.0.0.1:{1}
advertised.listeners=PLAINTEXT://127.0.0.1:{0}
controller.quorum.voters=1@127.0.0.1:{1}
)";

fs::path find_java() {
  if (const char* java_home = std::getenv("JAVA_HOME"); java_home != nullptr && *java_home == '/') {
    if (fs::path java = fs::path(java_home) / "bin/java"; is_present(java)) return java;
  }
  if (const std::optional<fs::path> java = find_program("java")) return *java;
  throw Failure("Kafka needs Java 17 or later; run `scripts/install run`");
}

// Every path is relative, since Java's lists and property files give meanings to characters that a home may hold.
// The caller's variables are left out, since they can open a JMX or debugger port.
Command java_in(const fs::path& folder, const KafkaJars& jars, const std::vector<std::string>& main) {
  std::string class_path;
  for (const std::string& name : jars.names) class_path += fmt::format("jars/{}:", name);
  class_path.pop_back();
  Command command{.arguments = {find_java(), "-Xms64m", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1",
                                "-XX:-UsePerfData", "-XX:+ExitOnOutOfMemoryError", "-Djava.net.preferIPv4Stack=true",
                                "-Dlog4j2.configurationFile=log4j2.properties"},
                  .environment = {"LC_ALL=C.UTF-8", "CLASSPATH=" + class_path},
                  .folder = folder};
  command.arguments.insert(command.arguments.end(), main.begin(), main.end());
  return command;
}

// Sixteen bytes in URL-safe base64, whose alphabet includes the hex digits. The last character holds only two bits.
std::string new_cluster_id() { return to_hex(random_bytes(11)).substr(1) + "A"; }

// The id of the cluster at `brokers` once it has a broker in service, or nothing.
std::optional<std::string> ask_cluster_id(const std::string& brokers) {
  std::array<char, 256> error{};
  std::unique_ptr<rd_kafka_conf_t, decltype(&rd_kafka_conf_destroy)> config(rd_kafka_conf_new(), rd_kafka_conf_destroy);
  rd_kafka_conf_set(config.get(), "bootstrap.servers", brokers.c_str(), nullptr, 0);
  rd_kafka_conf_set_log_cb(config.get(), [](const rd_kafka_t*, int, const char*, const char*) {});
  const std::unique_ptr<rd_kafka_t, decltype(&rd_kafka_destroy)> client(
      rd_kafka_new(RD_KAFKA_PRODUCER, config.get(), error.data(), error.size()), rd_kafka_destroy);
  if (!client) throw Failure(fmt::format("cannot create a Kafka client: {}", error.data()));
  static_cast<void>(config.release());  // NOLINT(bugprone-unused-return-value): the client owns it now

  const rd_kafka_metadata_t* answer = nullptr;
  if (rd_kafka_metadata(client.get(), 0, nullptr, &answer, 500) != RD_KAFKA_RESP_ERR_NO_ERROR) return std::nullopt;
  const std::unique_ptr<const rd_kafka_metadata_t, decltype(&rd_kafka_metadata_destroy)> metadata(
      answer, rd_kafka_metadata_destroy);
  const std::unique_ptr<char, decltype(&std::free)> id(rd_kafka_clusterid(client.get(), 0), std::free);
  if (metadata->broker_cnt == 0 || !id) return std::nullopt;
  return id.get();
}

}  // namespace

Kafka::Kafka(Home& home) : Service(home, {.name = "kafka", .title = "Kafka"}), folder_(home.folder / "kafka") {}

std::string Kafka::brokers(const State& state) {
  const std::string port = state.get(kPortKey);
  return port.empty() ? "" : "127.0.0.1:" + port;
}

Command Kafka::prepare() {
  const KafkaJars jars = fetch_kafka_jars(home(), log());
  if (!is_present(folder_)) {
    build_folder(folder_, [&](const fs::path& draft) {
      configure(draft, jars);
      run(java_in(draft, jars,
                  {"kafka.tools.StorageTool", "format", "-c", "server.properties", "-t", new_cluster_id()}),
          log(), "cannot format Kafka's storage, which needs Java 17 or later");
    });
  }
  configure(folder_, jars);
  return java_in(folder_, jars, {"kafka.Kafka", "server.properties"});
}

bool Kafka::answers() {
  // Another home's broker may have taken the port.
  const std::optional<std::string> id = ask_cluster_id(brokers(home().state));
  const std::string stored = read_file(folder_ / "data/meta.properties").value_or("");
  return id && stored.find(fmt::format("cluster.id={}\n", *id)) != std::string::npos;
}

bool Kafka::may_pass(std::string_view log) const {
  return log.find("Address already in use") != std::string_view::npos;
}

void Kafka::configure(const fs::path& folder, const KafkaJars& jars) {
  const std::string port = claim_port(home().state, kPortKey);
  const std::string listeners = fmt::format(kListeners, port, claim_port(home().state, "kafka.controller_port"));
  replace_file(folder / "server.properties", std::string(data_file("server.properties")) + listeners, 0600);
  replace_file(folder / "log4j2.properties", data_file("log4j2.properties"), 0600);

  const fs::path link = folder / "jars";
  ::unlink(link.c_str());
  if (::symlink(jars.folder.c_str(), link.c_str()) != 0) throw_errno(fmt::format("cannot create {}", link.string()));
}

}  // namespace glovebox::cli::local
