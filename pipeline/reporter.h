// The one crossing from a job's raw text to the scrubbed entries that the auditor takes.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "auditor/entries.h"
#include "core/keyring.h"
#include "pipeline/capture.h"
#include "policy/policy.h"

namespace glovebox::pipeline {

// For one job. It remembers the secrets and findings that it meets in the request, and adds them to the report.
class Reporter {
 public:
  Reporter(const scrubber::Scrubber& scrubber, const policy::Policy& policy, const KeyRing& keys)
      : scrubber_(scrubber), policy_(policy), keys_(keys) {}

  auditor::Admission admit(const Request& request, const policy::Decision& decision);

  // Each gives a report whose result fits one message.
  auditor::Report report(const Outcome& outcome, Capture& capture);
  auditor::Report refusal(Status status, std::string_view reason);

 private:
  struct Sighting {
    auditor::Redaction redaction;
    policy::Leak leak;
  };

  Scrubbed keep(scrubber::Cleaned cleaned, std::string_view where, policy::Leak leak);
  void note(std::vector<Secret> secrets, std::string_view where, policy::Leak leak);
  auditor::ReportedFile clean_file(std::string_view path, std::string_view content, policy::Leak leak);
  auditor::ReportedFile clean_output(const OutputFile& file);
  void withhold(auditor::ReportedFile& file, std::string_view reason) const;
  void add_observations(auditor::Report& report);
  std::size_t list_files(auditor::Report& report, std::size_t room) const;

  const scrubber::Scrubber& scrubber_;
  const policy::Policy& policy_;
  const KeyRing& keys_;
  std::vector<Sighting> sightings_;
  std::vector<auditor::ReportedFinding> findings_;
};

}  // namespace glovebox::pipeline
