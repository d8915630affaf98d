// The routes under /v1. docs/openapi.json describes them.
#pragma once

#include <vector>

#include "gateway/exchange.h"
#include "gateway/jobs.h"
#include "gateway/throttle.h"

namespace glovebox::gateway {

// Thread-safe. It must outlive its routes.
class Api {
 public:
  Api(const Services& services, const Options& options, const std::stop_token& stop);

  std::vector<Route> routes();

 private:
  AgentKey authenticate(const Exchange& exchange) const;
  void submit(Exchange& exchange, const AgentKey& caller, std::int64_t default_wait_s);
  void show(Exchange& exchange, const AgentKey& caller);
  void cancel(Exchange& exchange, const AgentKey& caller);
  void upload(Exchange& exchange, const AgentKey& caller);
  void download(Exchange& exchange, const AgentKey& caller);

  const Services& services_;
  const Options& options_;
  Jobs jobs_;
  Throttle calls_;
  Throttle transfers_;
};

}  // namespace glovebox::gateway
