#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "egress/proxy.h"
#include "executor/backend.h"
#include "scrubber/scrubber.h"

namespace glovebox::pipeline {

// Runs a worker's jobs that have egress, each behind a proxy of its own. Thread-safe.
class Proxies {
 public:
  // Borrows the configured secrets.
  explicit Proxies(const std::map<std::string, std::string>& secrets) : secrets_(secrets) {}

  // Those of the `asked` secrets that are credentials of the grant are added by the proxy, and the job gets a
  // placeholder for each.
  Outcome run(executor::Backend& backend, executor::Job job, const egress::Grant& grant,
              std::span<const std::string> asked, executor::OutputSink& output);

 private:
  std::shared_ptr<const scrubber::Scrubber> scrubber_for(const scrubber::SecretNames& names);

  const std::map<std::string, std::string>& secrets_;
  egress::Tls tls_;
  std::mutex mutex_;
  std::map<scrubber::SecretNames, std::shared_ptr<const scrubber::Scrubber>> scrubbers_;
};

}  // namespace glovebox::pipeline
