#include "pipeline/monitor.h"

#include <httplib.h>

#include "core/clock.h"
#include "core/wakeup.h"

namespace glovebox::pipeline {
namespace {

constexpr std::chrono::seconds kSampleEvery{2};
constexpr std::chrono::seconds kSampleStaleAfter{15};

int listen_on(httplib::Server& server, const Listener& listener) {
  // The library's default, SO_REUSEPORT, would let two workers answer on one port in turn.
  server.set_socket_options([](int socket) {
    const int on = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  if (listener.port != 0 && server.bind_to_port(listener.host, listener.port)) return listener.port;
  const int port = listener.port == 0 || listener.or_any_port ? server.bind_to_any_port(listener.host) : -1;
  if (port > 0) return port;
  throw Failure(fmt::format("cannot listen on {}, port {}; choose another metrics_address, or `off`", listener.host,
                            listener.port));
}

}  // namespace

Monitor::Monitor(Stages stages, const ingest::KafkaSettings& kafka, const Listener& listener)
    : stages_(stages), lag_(kafka), server_(std::make_unique<httplib::Server>()) {
  server_->new_task_queue = [] { return new httplib::ThreadPool(4); };
  server_->set_keep_alive_max_count(1).set_keep_alive_timeout(1).set_read_timeout(2).set_payload_max_length(0);
  server_->Get("/metrics", [this](const httplib::Request&, httplib::Response& response) {
    response.set_content(stages_.metrics.exposition(), "text/plain; version=0.0.4; charset=utf-8");
  });
  server_->Get("/healthz", [](const httplib::Request&, httplib::Response& response) {
    response.set_content("alive\n", "text/plain");
  });
  server_->Get("/readyz", [this](const httplib::Request&, httplib::Response& response) {
    const std::string_view why_not = trouble();
    response.status = why_not.empty() ? 200 : 503;
    response.set_content(fmt::format("{}\n", why_not.empty() ? "ready" : why_not), "text/plain");
  });
  port_ = listen_on(*server_, listener);

  sample();
  sampler_ = std::jthread([this](const std::stop_token& stop) {
    for (Wakeup timer; timer.wait_for(kSampleEvery, stop), !stop.stop_requested();) sample();
  });
  listener_ = std::jthread([this] {
    server_->listen_after_bind();
    listening_ended_ = true;
  });
}

// The library passes over a stop that comes before it has begun to listen.
Monitor::~Monitor() {
  while (!server_->is_running() && !listening_ended_) std::this_thread::yield();
  server_->stop();
}

void Monitor::sample_database() {
  Metrics& metrics = stages_.metrics;
  const ingest::Backlog backlog = stages_.inbox.backlog();
  for (const auto& [level, count] :
       {std::pair(Level::kWaiting, backlog.waiting), std::pair(Level::kRunning, backlog.running),
        std::pair(Level::kHeld, backlog.held), std::pair(Level::kUnpublished, backlog.unpublished)}) {
    metrics.set(level, static_cast<double>(count));
  }
  metrics.set(Level::kOldestWaiting, static_cast<double>(backlog.oldest_waiting_ms) / 1e3);
  signed_until_us_ = auditor::signed_until_us(stages_.database);
}

// Whoever needs a service reports its failure, so nothing is logged here.
void Monitor::sample() {
  Metrics& metrics = stages_.metrics;
  const auto ask = [&](Level up, const auto& question) {
    try {
      question();
      metrics.set(up, 1);
    } catch (const std::exception&) {
      metrics.set(up, 0);
    }
  };
  ask(Level::kDatabaseUp, [&] { sample_database(); });
  ask(Level::kBrokerUp, [&] { metrics.set(Level::kLag, static_cast<double>(lag_.measure())); });
  if (signed_until_us_) metrics.set(Level::kCheckpointAge, static_cast<double>(now_us() - *signed_until_us_) / 1e6);
  sampled_at_ = Clock::now();
}

std::string_view Monitor::trouble() const {
  const Metrics& metrics = stages_.metrics;
  if (!serving_) return "starting or draining";
  if (metrics.get(Level::kDatabaseUp) == 0 || Clock::now() - sampled_at_.load() > kSampleStaleAfter) {
    return "the database does not answer";
  }
  if (metrics.get(Level::kBrokerUp) == 0) return "the broker does not answer";
  return metrics.get(Level::kIntakePaused) == 0 ? "" : "requests cannot be stored, or results cannot be published";
}

}  // namespace glovebox::pipeline
