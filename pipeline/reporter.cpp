#include "pipeline/reporter.h"

#include <algorithm>
#include <set>

#include "core/crypto.h"
#include "core/encoding.h"
#include "pipeline/budget.h"
#include "pipeline/media_type.h"
#include "policy/behaviour.h"

namespace glovebox::pipeline {
namespace {

using auditor::Report;
using auditor::ReportedFile;
using policy::Leak;

constexpr std::size_t kMaxReasonBytes = 2048;
constexpr std::size_t kMaxEvidenceBytes = 512;
constexpr std::size_t kMaxWhereBytes = 128;
constexpr std::size_t kMaxTargetBytes = 256;
constexpr std::size_t kMaxRedactions = 300;
constexpr std::size_t kMaxLeakAlerts = 32;

// What a result takes in JSON besides the text that is counted exactly.
constexpr std::size_t kFrameBytes = 2048;
constexpr std::size_t kFileEntryBytes = 512;
constexpr std::size_t kListEntryBytes = 96;

std::size_t size_without_output(const Report& report) {
  std::size_t size = kFrameBytes + json_size(report.reason.bytes());
  for (const auto& [secret, where] : report.redactions) {
    size += kListEntryBytes + secret.rule.size() + secret.name.size() + json_size(where.bytes());
  }
  for (const auto& reported : report.findings) size += kListEntryBytes + reported.finding.rule.size();
  for (const auto& event : report.events) size += kListEntryBytes + json_size(event.target.bytes());
  return size;
}

// Each stream may take half of the room, and whatever the other leaves. Returns the room that is still free.
std::size_t add_streams(Report& report, const Capture& capture, std::size_t room) {
  const Fitted half = fit(capture.err.excerpt(), room / 2);
  Fitted out = fit(capture.out.excerpt(), room - json_size(half.text.bytes()));
  room -= json_size(out.text.bytes());
  Fitted err = half.truncated ? fit(capture.err.excerpt(), room) : half;
  room -= json_size(err.text.bytes());
  report.stdout_text = std::move(out.text);
  report.stderr_text = std::move(err.text);
  report.stdout_truncated = out.truncated;
  report.stderr_truncated = err.truncated;
  return room;
}

}  // namespace

void Reporter::note(std::vector<Secret> secrets, std::string_view where, Leak leak) {
  if (secrets.empty()) return;
  const Scrubbed place = scrubber_.scrub(where).head(kMaxWhereBytes);
  for (Secret& secret : secrets) sightings_.push_back({{std::move(secret), place}, leak});
}

Scrubbed Reporter::keep(scrubber::Cleaned cleaned, std::string_view where, Leak leak) {
  note(std::move(cleaned.secrets), where, leak);
  return std::move(cleaned.text);
}

void Reporter::withhold(ReportedFile& file, std::string_view reason) const {
  file.content = {};
  file.withheld = scrubber_.scrub(reason);
}

ReportedFile Reporter::clean_file(std::string_view path, std::string_view content, Leak leak) {
  const std::string_view kind = leak == Leak::kOutput ? "file" : "input";
  ReportedFile file{.path = keep(scrubber_.clean(path), fmt::format("{}-name", kind), leak),
                    .media_type = std::string(media_type(path, content)),
                    .size = static_cast<std::int64_t>(content.size())};
  scrubber::CleanedFile cleaned = scrubber_.clean_file(content, &expansion_);
  note(std::move(cleaned.secrets), fmt::format("{}:{}", kind, file.path.bytes()), leak);
  if (!cleaned.withheld.empty()) {
    withhold(file, cleaned.withheld);
    return file;
  }
  file.size = static_cast<std::int64_t>(cleaned.content.size());
  file.sha256 = to_hex(sha256({cleaned.content.bytes()}));
  file.content = std::move(cleaned.content);
  return file;
}

ReportedFile Reporter::clean_output(const OutputFile& output) {
  if (output.withheld.empty()) return clean_file(output.path, output.content, Leak::kOutput);
  ReportedFile file{.path = keep(scrubber_.clean(output.path), "file-name", Leak::kOutput),
                    .media_type = "application/octet-stream",
                    .size = output.size};
  withhold(file, output.withheld);
  return file;
}

// Two names can read alike once they are scrubbed, or made valid UTF-8, and one file would then hide the other.
std::vector<ReportedFile> Reporter::clean_outputs(std::span<const OutputFile> outputs) {
  std::vector<ReportedFile> files;
  std::set<std::string> taken;
  for (const OutputFile& output : outputs) {
    ReportedFile& file = files.emplace_back(clean_output(output));
    const std::string name = file.path.bytes();
    for (std::size_t n = 2; n <= outputs.size() + 1 && !taken.insert(repair_utf8(file.path.bytes())).second; ++n) {
      file.path = scrubber_.scrub(fmt::format("{} ({})", name, n));
    }
  }
  return files;
}

ReportedFile Reporter::clean_input(const InputFile& input) {
  ReportedFile file = clean_file(input.path, input.content, Leak::kInput);
  if (input.ref.empty()) return file;
  // An upload is not copied into the record, and one that was never loaded has no digest.
  file.ref = input.ref;
  file.content = {};
  if (input.content.empty()) file.sha256.clear();
  return file;
}

auditor::Admission Reporter::admit(const Request& request, const policy::Decision& decision) {
  const auto input = [&](std::string_view text, std::string_view where) {
    return keep(scrubber_.clean(text), where, Leak::kInput);
  };
  auditor::Admission admission{.language = request.language,
                               .code_digest = keys_.tag(Purpose::kDigest, "code\n" + request.code),
                               .limits = decision.limits,
                               .code = keep(scrubber_.clean(request.code), "code", Leak::kCode),
                               .stdin_text = input(request.stdin_text, "stdin"),
                               .user_id = input(request.user_id, "user_id"),
                               .profile = input(request.profile, "profile"),
                               .task = input(request.task, "task")};
  for (const auto& [name, value] : request.labels) {
    admission.labels.emplace_back(input(name, "labels"),
                                  keep(scrubber_.clean_value(name, value), "labels", Leak::kInput));
  }
  for (const std::string& name : request.secrets) admission.secrets.push_back(input(name, "secrets"));
  for (const InputFile& file : request.files) admission.files.push_back(clean_input(file));

  if (decision.findings.empty()) return admission;
  std::vector<ByteRange> ranges;
  ranges.reserve(decision.findings.size());
  for (const Finding& finding : decision.findings) ranges.push_back(finding.evidence);
  const std::vector<Scrubbed> evidence = scrubber_.excerpts(request.code, ranges);
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    findings_.push_back({decision.findings[i], evidence.at(i).head(kMaxEvidenceBytes)});
  }
  return admission;
}

// What the job gave back comes first, so that it is the last to be folded when there is too much to list.
void Reporter::add_observations(Report& report) {
  const auto is_output = [](const Sighting& each) { return each.leak == Leak::kOutput; };
  std::ranges::rotate(sightings_, std::ranges::find_if(sightings_, is_output));
  std::set<std::pair<Leak, std::string>> alerted;
  std::set<Leak> kinds;
  std::map<std::string, std::int64_t> folded;
  for (const auto& [redaction, leak] : sightings_) {
    const bool has_room = kinds.insert(leak).second || alerted.size() < kMaxLeakAlerts;
    if (has_room && alerted.emplace(leak, redaction.secret.fingerprint).second) {
      report.findings.push_back({policy_.review(leak), {}, redaction});
    }
    if (report.redactions.size() < kMaxRedactions) {
      report.redactions.push_back(redaction);
    } else {
      folded[redaction.secret.rule] += redaction.secret.count;
    }
  }
  for (const auto& [rule, count] : folded)
    report.redactions.push_back({{rule, "", count}, scrubber_.scrub("elsewhere")});
  report.findings.insert(report.findings.end(), findings_.begin(), findings_.end());
}

// Keeps the entries that fit in `room`, and puts one that counts the rest in their place. Returns the room used.
std::size_t Reporter::list_files(Report& report, std::size_t room) const {
  std::size_t used = kFileEntryBytes;
  const auto rest = std::ranges::find_if(report.files, [&](const ReportedFile& file) {
    const std::size_t size = kFileEntryBytes + json_size(file.path.bytes()) + json_size(file.withheld.bytes());
    if (used + size > room) return true;
    used += size;
    return false;
  });
  if (rest != report.files.end()) {
    ReportedFile others{.path = scrubber_.scrub("..."), .media_type = "application/octet-stream"};
    withhold(others,
             fmt::format("{} more files do not fit in a result; put them in one archive", report.files.end() - rest));
    report.files.erase(rest, report.files.end());
    report.files.push_back(std::move(others));
  }
  return used;
}

void Reporter::add_behaviour(const Behaviour& behaviour, Report& report) {
  for (const auto& [act, call, target, count, routine] : behaviour.events) {
    const Scrubbed cleaned = keep(scrubber_.clean(target), "behaviour", Leak::kOutput);
    report.events.push_back({act, call, cleaned.head(kMaxTargetBytes), count, routine});
  }
  report.events_overflow = behaviour.overflow;
  for (const auto& [host, address, port, sent, received, credential, ending] : behaviour.connections) {
    report.connections.push_back({keep(scrubber_.clean(host), "behaviour", Leak::kOutput).head(kMaxTargetBytes),
                                  scrubber_.scrub(address), port, sent, received, credential, ending});
  }
}

// What the job did to earn the finding, or else why it ended.
Scrubbed Reporter::evidence_for(const Finding& finding, const Report& report) const {
  std::string deeds;
  for (const auto& [act, call, target, count, routine] : report.events) {
    if (!policy::is_evidence(finding.rule, act, routine)) continue;
    if (!deeds.empty()) deeds += ", ";
    if (act == Act::kConnect && !call.empty()) deeds += call + " ";
    deeds += target.bytes();
    if (act == Act::kRefusedEgress && !call.empty()) deeds += fmt::format(" ({})", call);
    if (count > 1) deeds += fmt::format(" ({} times)", count);
  }
  return deeds.empty() ? report.reason : scrubber_.scrub(deeds).head(kMaxReasonBytes);
}

Report Reporter::report(const Outcome& outcome) {
  Report report{.status = outcome.status,
                .reason = scrubber_.scrub(outcome.reason).head(kMaxReasonBytes),
                .exit_code = outcome.exit_code,
                .signal = outcome.signal,
                .limit_hit = outcome.limit_hit,
                .usage = outcome.usage,
                .files = clean_outputs(outcome.files)};
  add_behaviour(outcome.behaviour, report);
  for (const Finding& finding : policy_.review(outcome)) findings_.push_back({finding, evidence_for(finding, report)});
  add_observations(report);
  return report;
}

Report Reporter::report(const Outcome& outcome, const Capture& capture) {
  note(capture.out.secrets(), "stdout", Leak::kOutput);
  note(capture.err.secrets(), "stderr", Leak::kOutput);
  Report report = this->report(outcome);

  std::size_t room = kMaxMessageBytes - size_without_output(report);
  room -= list_files(report, room / 2);
  room = add_streams(report, capture, room);
  for (ReportedFile& file : report.files) {
    const std::size_t size = file.content.size() > room ? file.content.size() : inline_size(file.content.bytes());
    if (size > room) {
      file.ref = files_.put(agent_id_, std::exchange(file.content, {}).bytes());
    } else {
      room -= size;
    }
  }
  return report;
}

}  // namespace glovebox::pipeline
