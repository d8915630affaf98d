#include "cli/local/stack.h"

#include <utility>

#include "cli/local/host.h"
#include "cli/local/kafka.h"
#include "cli/local/postgres.h"
#include "cli/local/worker.h"

namespace glovebox::cli::local {

namespace fs = std::filesystem;

std::optional<Endpoints> read_endpoints(const fs::path& home) {
  const State state(home);
  Endpoints endpoints{Kafka::brokers(state), Postgres::worker_url(state), Postgres::admin_url(state)};
  if (endpoints.brokers.empty() && endpoints.database_url.empty()) return std::nullopt;
  return endpoints;
}

Stack::Stack(fs::path home, fs::path cache, Progress progress)
    : home_(std::move(home)), cache_(std::move(cache)), progress_(std::move(progress)) {
  if (!progress_) progress_ = [](std::string_view /*step*/) {};
  // Services run in other folders. Appending and dropping a name removes any final slash.
  for (fs::path* folder : {&home_, &cache_}) *folder = (fs::absolute(*folder) / "name").parent_path();
  make_private_folder(home_);
  make_private_folder(home_ / "logs");
  home_ = fs::canonical(home_);
  lock_ = lock_file(home_ / "local.lock", [this] { progress_("Waiting for another command in this home"); });
}

void Stack::start_database() {
  Home home{home_, cache_, progress_};
  Postgres(home).start();
}

void Stack::start_broker() {
  Home home{home_, cache_, progress_};
  Kafka(home).start();
}

void Stack::start_worker(const std::vector<std::string>& arguments, const std::vector<std::string>& environment) {
  Home home{home_, cache_, progress_};
  Worker(home).start_with(arguments, environment);
}

fs::path Stack::worker_ready_file() const { return Worker::ready_file(home_); }

void Stack::stop() {
  Home home{home_, cache_, progress_};
  Worker(home).stop();
  Kafka(home).stop();
  Postgres(home).stop();
}

Endpoints Stack::endpoints() const { return read_endpoints(home_).value_or(Endpoints{}); }

std::vector<ServiceState> Stack::services() const {
  Home home{home_, cache_, progress_};
  return {Postgres(home).describe(), Kafka(home).describe(), Worker(home).describe()};
}

}  // namespace glovebox::cli::local
