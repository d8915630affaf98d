// A worker's /metrics, /healthz and /readyz.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "ingest/lag.h"
#include "pipeline/pipeline.h"

namespace httplib {
class Server;
}

namespace glovebox::pipeline {

struct Listener {
  std::string host;
  int port = 0;
  bool or_any_port = false;  // so that a second worker on the host starts without a setting of its own
};

// The services are asked on a thread of their own, so that an endpoint answers at once even while they hang.
class Monitor {
 public:
  // Throws Failure if it cannot listen.
  Monitor(Stages stages, const ingest::KafkaSettings& kafka, const Listener& listener);
  ~Monitor();

  [[nodiscard]] int port() const { return port_; }
  void set_serving(bool serving) { serving_ = serving; }

 private:
  using Clock = std::chrono::steady_clock;

  void sample();
  void sample_database();
  [[nodiscard]] std::string_view trouble() const;

  Stages stages_;
  ingest::LagProbe lag_;
  std::unique_ptr<httplib::Server> server_;
  int port_ = 0;
  std::atomic<bool> serving_ = false;
  std::atomic<bool> listening_ended_ = false;
  std::atomic<Clock::time_point> sampled_at_;
  std::optional<std::int64_t> signed_until_us_;
  std::jthread listener_;
  std::jthread sampler_;
};

}  // namespace glovebox::pipeline
