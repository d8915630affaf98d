#include "workload.h"

#include "auditor/drafts.h"
#include "executor/controls.h"
#include "scrubber/scrubber.h"

namespace glovebox::bench {
namespace {

constexpr std::string_view kWorker = "5f0c2a9e41d7b386";
constexpr std::string_view kKeyId = "9b1e7c40d2a6f358:";

constexpr std::string_view kProgram = R"(import csv, statistics

with open("orders-{0}.csv") as source:
    rows = [row for row in csv.DictReader(source) if row["region"] == "north-{0}"]
totals = [float(row["amount"]) for row in rows]
print("orders", len(totals))
print("median", statistics.median(totals))
)";

}  // namespace

std::vector<auditor::Draft> drafts_of(const Execution& execution) {
  static const auditor::Confinement confinement{"namespaces", or_throw(executor::controls_after_waivers({})).names()};
  const auto& [claim, admission, report, finishes] = execution;
  const bool denied = report.status == Status::kDenied;
  std::vector<auditor::Draft> drafts;
  if (!denied) drafts.push_back(auditor::draft_started(kWorker, claim, admission, confinement));
  if (finishes) drafts.push_back(auditor::draft_finished(kWorker, claim, admission, report, denied));
  return drafts;
}

Workload::Workload() : random_(1) {
  const scrubber::Scrubber scrubber;
  for (int i = 0; i < 100; ++i) users_.push_back(scrubber.scrub(fmt::format("user-{}", i)));
  for (int i = 0; i < 10'000; ++i) {
    programs_.push_back(scrubber.scrub(fmt::format(kProgram, i)));
    outputs_.push_back(scrubber.scrub(fmt::format("orders {}\nmedian {}.5\n", random_() % 9000, random_() % 900)));
    tasks_.push_back(scrubber.scrub(fmt::format("find the median order of region {}", i)));
    traces_.push_back(scrubber.scrub(random_hex(16)));
  }
  profile_ = scrubber.scrub("default");
  trace_label_ = scrubber.scrub("trace");
  stdout_name_ = scrubber.scrub("stdout");
  denial_ = scrubber.scrub("memory_mb is over the profile's ceiling of 2048");
  rare_user_ = scrubber.scrub(kRareUser);
}

std::string Workload::random_hex(std::size_t digits) {
  std::string hex;
  while (hex.size() < digits) hex += fmt::format("{:016x}", random_());
  return hex;
}

void Workload::leak(auditor::Report& report, std::string fingerprint) const {
  const auditor::Redaction redaction{{"github-token", std::move(fingerprint), 1}, stdout_name_};
  report.redactions.push_back(redaction);
  report.findings.push_back(
      {{"secret-in-output", Severity::kHigh, "The job printed a secret.", "T1552"}, {}, redaction});
}

void Workload::plant(Execution& execution) const {
  const std::int64_t place = made_ % (kPlantedWithin / kPlantedOfEachKind);
  if (place == 1) execution.claim.key.agent_id = kRareAgent;
  if (place == 2) execution.admission.user_id = rare_user_;
  if (place == 3) execution.admission.code_digest = kRareCodeDigest;
  if (place == 4) leak(execution.report, std::string(kRareFingerprint));
  if (place == 5) execution.finishes = false;
  if (made_ == 1) execution.claim.key.id = kRareRequest;
}

Execution Workload::next() {
  const auto digest = [&] { return std::string(kKeyId) + random_hex(64); };
  Execution execution{
      .claim = {.attempt = 1,
                .key = {fmt::format("agent-{}", random_() % 50), random_hex(32)},
                .request_digest = digest(),
                .origin = Origin{"glovebox.requests", made_ % 8, made_ / 8}},
      .admission = {.language = "python",
                    .code_digest = digest(),
                    .code = any(programs_),
                    .user_id = any(users_),
                    .profile = profile_,
                    .task = any(tasks_),
                    .labels = {{trace_label_, any(traces_)}}},
      .report = {.status = Status::kOk, .exit_code = 0, .usage = {12, 9, 5200}, .stdout_text = any(outputs_)}};
  if (made_ % 50 == 20) execution.report = {.status = Status::kDenied, .reason = denial_};
  if (made_ % 50 == 40) leak(execution.report, digest());
  if (made_ < kPlantedWithin) plant(execution);
  ++made_;
  return execution;
}

}  // namespace glovebox::bench
