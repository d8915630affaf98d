// The HTTP API and the audit console. Jobs go in through Kafka like any other, and results are read from the record.
#pragma once

#include <functional>
#include <map>
#include <stop_token>
#include <string>

#include "auditor/agent_keys.h"
#include "auditor/filter.h"
#include "auditor/proof/checkpoint.h"
#include "core/log.h"
#include "ingest/kafka.h"
#include "store/file_store.h"

namespace glovebox::gateway {

// A search form's fields that are not empty, by the names of the command line's filters.
using Fields = std::multimap<std::string, std::string>;

struct Options {
  std::string host;
  int port = 0;
  std::string certificate_file;  // empty: no TLS
  std::string private_key_file;
  bool secure = false;                   // browsers reach it over TLS, whether its own or a proxy's
  std::int64_t calls_per_minute = 6000;  // for each agent or person
  std::int64_t max_upload_mb = 256;
};

// All of it outlives the gateway, and is thread-safe.
struct Services {
  store::Database& database;
  const KeyRing& keys;
  auditor::KeyDirectory& agent_keys;
  const store::FileStore& files;
  const Redactor& redactor;
  const Logger& log;
  const SigningKey& delegate;
  const ingest::KafkaSettings& kafka;
  std::function<bool(const std::string& id)> holds_secret;
  std::function<Expected<auditor::Filter>(const Fields&)> filter_of;
  std::function<auditor::Checkpoint(std::int64_t size)> checkpoint_covering;
};

// Calls `on_ready` with its port. After `stop` it answers the calls in hand and returns. Throws Failure if it cannot
// listen.
void serve(const Services& services, const Options& options, const std::function<void(int port)>& on_ready,
           const std::stop_token& stop);

}  // namespace glovebox::gateway
