// A worker's care of the log: the records of its start and stop, checkpoints, and verification on a schedule.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "auditor/duties.h"
#include "ingest/kafka.h"
#include "pipeline/pipeline.h"

namespace glovebox::pipeline {

struct CustodySettings {
  std::filesystem::path keyring;  // read afresh each time, so that a rotation is not taken for a forgery
  std::filesystem::path checkpoint_file;
  std::chrono::seconds checkpoint_interval{};
  std::chrono::seconds verify_interval{};
  Scrubbed host;
  LoadedPolicy policy;
};

// The latest few notes on the checkpoints topic that one of `keys` signed, oldest first. Throws Failure.
std::vector<auditor::Checkpoint> published_checkpoints(const ingest::KafkaSettings& kafka, const PublicKeys& keys);

// No job may run before it is made or after it is destroyed. Damage raises a critical alert and stops no job, since
// whoever can damage the log could otherwise stop all work, and new records are still worth keeping.
class Custodian {
 public:
  // With `kafka` it also keeps the schedule, on threads of its own. Throws Failure.
  Custodian(Stages stages, CustodySettings settings, std::optional<ingest::KafkaSettings> kafka);
  Custodian(const Custodian&) = delete;
  Custodian& operator=(const Custodian&) = delete;
  ~Custodian();

 private:
  std::jthread repeat(std::chrono::seconds interval, std::function<void(const std::stop_token&)> duty);
  void checkpoint(const KeyRing& keys);
  void verify(const std::stop_token& stop);
  void report(const KeyRing& keys, const auditor::Verification& verification);

  Stages stages_;
  CustodySettings settings_;
  std::optional<ingest::KafkaSettings> kafka_;
  std::vector<auditor::Checkpoint> published_;  // as the worker started
  bool refusing_ = false;                       // to sign, and has said so
  std::jthread signer_;
  std::jthread verifier_;
};

}  // namespace glovebox::pipeline
