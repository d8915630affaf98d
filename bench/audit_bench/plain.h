// The baselines. They use libpq alone, and none of the code that they are compared with.
#pragma once

#include <libpq-fe.h>

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "auditor/record.h"
#include "core/request.h"

namespace glovebox::bench {

// One row for each record, which holds its hash, its body and its payloads, as binary array parameters.
struct PlainBatch {
  PlainBatch(std::span<const auditor::Record> records, std::span<const RequestKey> keys);

  std::array<std::string, 4> arrays;
  std::int64_t data_bytes = 0;
};

class Plain {
 public:
  // Makes a table with three indexes: the sequence number, the time, and the agent with the request.
  explicit Plain(const std::string& url);

  // One prepared INSERT, durably committed, in one round trip.
  void insert(const PlainBatch& batch);
  // `COPY ... TO STDOUT` of every table in the schema `audit`. Throws the rows away, and gives their size.
  std::int64_t copy_audit_tables();
  void run(const std::string& sql);
  [[nodiscard]] int server_pid() const { return PQbackendPID(connection_.get()); }

 private:
  using Answer = std::unique_ptr<PGresult, decltype(&PQclear)>;
  Answer require(PGresult* result, ExecStatusType status) const;

  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_;
};

}  // namespace glovebox::bench
