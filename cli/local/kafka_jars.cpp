#include "cli/local/kafka_jars.h"

#include <map>

#include "cli/local/host.h"
#include "core/crypto.h"
#include "core/encoding.h"
#include "core/files.h"

namespace glovebox::cli::local {
namespace {

namespace fs = std::filesystem;

// By file name, from the output of sha256sum.
std::map<std::string, std::string> checksums() {
  std::map<std::string, std::string> sums;
  for (const std::string& line : split(data_file("jars.sha256"), '\n')) {
    sums[line.substr(line.rfind(' ') + 1)] = line.substr(0, line.find(' '));
  }
  return sums;
}

Expected<void> verify(const fs::path& folder) {
  for (const auto& [name, sum] : checksums()) {
    const Expected<std::string> jar = read_file(folder / name);
    if (!jar) return pass_on(jar);
    if (to_hex(sha256({*jar})) != sum) return fail("{} does not have the expected checksum", name);
  }
  return {};
}

void download(const fs::path& draft, const fs::path& log) {
  const std::optional<fs::path> maven = find_program("mvn");
  if (!maven) throw Failure("Maven is needed once, to fetch Kafka; run `scripts/install run`");
  replace_file(draft / "pom.xml", data_file("pom.xml"), 0644);
  // The user's own settings, such as a mirror, apply. The repository is new, so a bad download does not last.
  run({.arguments = {*maven, "--batch-mode", "--quiet", "-Dmaven.repo.local=repository"},
       .environment = inherited_environment(),
       .folder = draft},
      log, "Maven cannot fetch Kafka; check the network and Maven's settings");
  if (const Expected<void> checked = verify(draft / "jars"); !checked) {
    throw Failure(fmt::format("refusing the Kafka that Maven fetched: {}; check its mirror", checked.error().message));
  }
  std::error_code ignored;
  fs::remove_all(draft / "repository", ignored);
}

}  // namespace

KafkaJars fetch_kafka_jars(const Home& home, const fs::path& log) {
  const fs::path release = home.cache / ("kafka-" + to_hex(sha256({data_file("jars.sha256")})).substr(0, 12));
  KafkaJars jars{.folder = release / "jars"};
  for (const auto& [name, sum] : checksums()) jars.names.push_back(name);
  if (verify(jars.folder)) return jars;

  make_private_folder(home.cache);
  const Fd lock = lock_file(home.cache / "kafka.lock", [&] { home.progress("Waiting for another download of Kafka"); });
  if (verify(jars.folder)) return jars;

  home.progress("Fetching Kafka with Maven (once, about 45 MB)");
  std::error_code ignored;
  fs::remove_all(release, ignored);
  build_folder(release, [&](const fs::path& draft) { download(draft, log); });
  return jars;
}

}  // namespace glovebox::cli::local
