#pragma once

#include <memory>
#include <set>
#include <stop_token>
#include <thread>

#include "cli/settings.h"
#include "pipeline/intake.h"
#include "pipeline/pipeline.h"

namespace glovebox::cli {

// Owns the stages and wires them, for `serve` and `run` alike. Making one touches no service.
class Engine {
 public:
  // An absent database is waited for until `stop`, and after that, or if `stop` can never come, for a few seconds.
  Engine(const Settings& settings, std::stop_token stop);

  // Throws Failure unless the database has the current schema and belongs with our key ring.
  void check_database();

  [[nodiscard]] pipeline::Stages stages();
  [[nodiscard]] const pipeline::Intake& intake() const { return intake_; }
  [[nodiscard]] const pipeline::Pipeline& pipeline() const { return pipeline_; }
  [[nodiscard]] store::Patience patience() const;

 private:
  Engine(const Settings& settings, const scrubber::Options& scrubbing, std::stop_token stop);

  std::stop_token stop_;
  std::string worker_id_;
  KeyRing keys_;
  scrubber::Scrubber scrubber_;
  Logger log_;
  policy::Policy policy_;
  pipeline::LivePolicy profiles_;
  std::set<std::string> languages_;
  executor::Backends backends_;
  store::Database database_;
  store::FileStore files_;
  store::WorkspaceStore workspaces_;
  ingest::Inbox inbox_;
  auditor::Auditor auditor_;
  auditor::KeyDirectory agent_keys_;
  pipeline::Metrics metrics_;
  pipeline::Intake intake_;
  pipeline::Pipeline pipeline_;
  std::jthread watchdog_;
};

}  // namespace glovebox::cli
