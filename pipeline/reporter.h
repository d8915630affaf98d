// The one crossing from a job's raw text to the scrubbed entries that the auditor takes.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "auditor/entries.h"
#include "pipeline/capture.h"
#include "pipeline/pipeline.h"

namespace glovebox::pipeline {

// For one job. It remembers the secrets and findings that it meets in the request, and adds them to the report.
class Reporter {
 public:
  // `scrubber` is the job's own, which knows the secrets that it was given.
  Reporter(const Stages& stages, const scrubber::Scrubber& scrubber, std::string agent_id)
      : scrubber_(scrubber),
        policy_(stages.policy),
        keys_(stages.keys),
        files_(stages.files),
        agent_id_(std::move(agent_id)) {}

  auditor::Admission admit(const Request& request, const policy::Decision& decision);

  // One that is about the job as a whole.
  void add(Finding finding) { findings_.push_back({std::move(finding)}); }

  // Of a job that did not run.
  auditor::Report report(const Outcome& outcome);
  // Its result fits one message: files that do not are put in the store.
  auditor::Report report(const Outcome& outcome, const Capture& capture);

 private:
  struct Sighting {
    auditor::Redaction redaction;
    policy::Leak leak;
  };

  Scrubbed keep(scrubber::Cleaned cleaned, std::string_view where, policy::Leak leak);
  void note(std::vector<Secret> secrets, std::string_view where, policy::Leak leak);
  auditor::ReportedFile clean_file(std::string_view path, std::string_view content, policy::Leak leak);
  auditor::ReportedFile clean_input(const InputFile& input);
  std::vector<auditor::ReportedFile> clean_outputs(std::span<const OutputFile> outputs);
  auditor::ReportedFile clean_output(const OutputFile& output);
  void withhold(auditor::ReportedFile& file, std::string_view reason) const;
  void add_behaviour(const Behaviour& behaviour, auditor::Report& report);
  [[nodiscard]] Scrubbed evidence_for(const Finding& finding, const auditor::Report& report) const;
  void add_observations(auditor::Report& report);
  std::size_t list_files(auditor::Report& report, std::size_t room) const;

  const scrubber::Scrubber& scrubber_;
  const policy::Policy& policy_;
  const KeyRing& keys_;
  const store::FileStore& files_;
  std::string agent_id_;
  scrubber::Expansion expansion_ = scrubber::kJobExpansion;
  std::vector<Sighting> sightings_;
  std::vector<auditor::ReportedFinding> findings_;
};

}  // namespace glovebox::pipeline
