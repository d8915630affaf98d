#include "auditor/drafts.h"

#include "auditor/reading.h"
#include "core/text.h"

namespace glovebox::auditor {
namespace {

using Contents = std::map<std::string, std::string>;

Json text(const Scrubbed& scrubbed) { return scrubbed.empty() ? Json() : Json(repair_utf8(scrubbed.bytes())); }
Json word(std::string_view value) { return value.empty() ? Json() : Json(value); }

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json attempt_facts(std::string_view worker, const Claim& claim) {
  return {{"agent_id", claim.key.agent_id},
          {"id", claim.key.id},
          {"attempt", claim.attempt},
          {"worker", worker},
          {"request_digest", claim.request_digest}};
}

Json auth_facts(const Sender& sender) { return {{"method", name_of(sender.method)}, {"key_id", word(sender.key_id)}}; }

void add_trace(std::string_view traceparent, Json& details) {
  if (!traceparent.empty()) details["traceparent"] = traceparent;
}

// A topic's name is the operator's text, so it goes in a payload. The numbers are facts.
void add_origin(const std::optional<Origin>& origin, Json& facts, Json& details) {
  if (!origin) return;
  facts["partition"] = origin->partition;
  facts["offset"] = origin->offset;
  details["topic"] = origin->topic;
}

Json list_files(std::span<const ReportedFile> files, std::string_view prefix, Contents& contents) {
  Json list = Json::array();
  for (const ReportedFile& file : files) {
    contents[fmt::format("{}/{}", prefix, list.size())] = file.content.bytes();
    Json entry = {{"path", repair_utf8(file.path.bytes())}, {"media_type", file.media_type}, {"size", file.size}};
    if (!file.sha256.empty()) entry["sha256"] = file.sha256;
    if (!file.ref.empty()) entry["ref"] = file.ref;
    if (!file.withheld.empty()) entry["withheld"] = text(file.withheld);
    list.push_back(std::move(entry));
  }
  return list;
}

void add_request(const Claim& claim, const Admission& admission, bool starts, Json& facts, Contents& contents) {
  Json limits;
  for (const std::string_view name : kNames<Limit>) limits[name] = admission.limits.*field_of(*from_name<Limit>(name));
  Json request = {{"language", admission.language},
                  {"code_digest", admission.code_digest},
                  {"limits", limits},
                  {"configuration", or_null(admission.configuration)},
                  {"auth", auth_facts(claim.sender)}};

  if (admission.decision) request["decision"] = *admission.decision;

  Json details = {{"user_id", text(admission.user_id)}, {"profile", text(admission.profile)},
                  {"task", text(admission.task)},       {"labels", Json::object()},
                  {"secrets", Json::array()},           {"files", list_files(admission.files, "input", contents)}};
  for (const auto& [name, value] : admission.labels) {
    // Two names can read alike once they are scrubbed.
    std::string key = repair_utf8(name.bytes());
    while (details["labels"].contains(key)) key += '\'';
    details["labels"][key] = repair_utf8(value.bytes());
  }
  for (const Scrubbed& name : admission.secrets) details["secrets"].push_back(text(name));
  if (!admission.workspace.empty()) details["workspace"] = text(admission.workspace);
  if (starts && !admission.secrets.empty()) details["granted"] = Json(details["secrets"]);
  add_origin(claim.origin, request, details);
  add_trace(claim.traceparent, details);

  facts["request"] = std::move(request);
  contents["request"] = details.dump();
  contents["code"] = admission.code.bytes();
  contents["stdin"] = admission.stdin_text.bytes();
}

// Each list stands twice, in the same order: what is permanent in the facts, and the rest in the details.
void add_redactions(const Report& report, Json& facts, Json& details) {
  facts["redactions"] = details["redactions"] = Json::array();
  for (const auto& [secret, where] : report.redactions) {
    facts["redactions"].push_back({{"rule", secret.rule}, {"count", secret.count}});
    details["redactions"].push_back(
        {{"where", text(where)}, {"fingerprint", word(secret.fingerprint)}, {"name", word(secret.name)}});
  }
}

void add_behaviour(const Report& report, Json& facts, Json& details) {
  if (report.events.empty()) return;
  Json events = Json::array();
  for (const auto& [act, call, target, count, routine] : report.events) {
    events.push_back({{"kind", name_of(act)}, {"call", word(call)}, {"count", count}, {"routine", routine}});
    details["targets"].push_back(repair_utf8(target.bytes()));
  }
  facts["behaviour"] = {{"events", std::move(events)}, {"overflow", report.events_overflow}};
}

void add_connections(const Report& report, Json& facts, Json& details) {
  for (const auto& [host, address, port, sent, received, credential, ending] : report.connections) {
    facts["connections"].push_back({{"port", port},
                                    {"bytes_sent", sent},
                                    {"bytes_received", received},
                                    {"credential", credential},
                                    {"ending", name_of(ending)}});
    details["connections"].push_back({{"host", text(host)}, {"address", text(address)}});
  }
}

void add_findings(const Report& report, Json& facts, Json& details) {
  facts["findings"] = details["findings"] = Json::array();
  for (const auto& [finding, evidence, leak, alert, raised_as] : report.findings) {
    facts["findings"].push_back({{"rule", finding.rule},
                                 {"severity", name_of(finding.severity)},
                                 {"technique", word(finding.technique)},
                                 {"line", finding.line > 0 ? Json(finding.line) : Json()},
                                 {"alert", alert}});
    if (!raised_as.empty()) facts["findings"].back()["raised_as"] = raised_as;
    Json detail = {{"explanation", finding.explanation}, {"evidence", text(evidence)}};
    if (leak) {
      detail["secret"] = {{"rule", leak->secret.rule},
                          {"where", text(leak->where)},
                          {"fingerprint", word(leak->secret.fingerprint)},
                          {"name", word(leak->secret.name)}};
    }
    details["findings"].push_back(std::move(detail));
  }
}

Contents add_outcome(const Claim& claim, const Admission& admission, const Report& report, Json& facts) {
  facts["status"] = name_of(report.status);
  facts["exit_code"] = or_null(report.exit_code);
  facts["signal"] = or_null(report.signal);
  facts["limit_hit"] = report.limit_hit ? Json(name_of(*report.limit_hit)) : Json();
  facts["usage"] = {
      {"wall_ms", report.usage.wall_ms}, {"cpu_ms", report.usage.cpu_ms}, {"memory_kb", report.usage.memory_kb}};
  facts["truncated"] = {{"stdout", report.stdout_truncated}, {"stderr", report.stderr_truncated}};

  Contents contents = {{"stdout", report.stdout_text.bytes()}, {"stderr", report.stderr_text.bytes()}};
  Json details = {{"reason", text(report.reason)},
                  {"user_id", text(admission.user_id)},
                  {"files", list_files(report.files, "output", contents)}};
  add_redactions(report, facts, details);
  add_behaviour(report, facts, details);
  add_connections(report, facts, details);
  add_findings(report, facts, details);
  if (const auto& workspace = report.workspace) {
    facts["workspace"] = {{"saved", workspace->unsaved.empty()}, {"size", workspace->size}};
    details["workspace"] = {{"name", text(admission.workspace)}, {"reason", text(workspace->unsaved)}};
  }
  add_trace(claim.traceparent, details);
  contents["outcome"] = details.dump();
  return contents;
}

}  // namespace

Draft draft_started(std::string_view worker, const Claim& claim, const Admission& admission,
                    const Confinement& confinement) {
  Json facts = attempt_facts(worker, claim);
  facts["backend"] = confinement.backend;
  facts["controls"] = confinement.controls;
  if (!confinement.image.empty()) facts["image"] = confinement.image;
  Contents contents;
  add_request(claim, admission, /*starts=*/true, facts, contents);
  return make_draft(Kind::kStarted, facts.dump(), std::move(contents));
}

Draft draft_finished(std::string_view worker, const Claim& claim, const Admission& admission, const Report& report,
                     bool never_started) {
  Json facts = attempt_facts(worker, claim);
  Contents contents = add_outcome(claim, admission, report, facts);
  if (never_started) add_request(claim, admission, /*starts=*/false, facts, contents);
  return make_draft(Kind::kFinished, facts.dump(), std::move(contents));
}

Draft draft_held(std::string_view worker, const Claim& claim, const Admission& admission, const Report& report,
                 std::int64_t expires_us, const KeyRing& signer) {
  Json facts = attempt_facts(worker, claim);
  facts["expires_us"] = expires_us;
  Contents contents = add_outcome(claim, admission, report, facts);
  add_request(claim, admission, /*starts=*/false, facts, contents);
  return make_draft(Kind::kHeld, facts.dump(), std::move(contents), &signer);
}

Draft draft_rejected(std::string_view worker, const Rejection& rejection) {
  Json facts = {{"agent_id", rejection.key ? Json(rejection.key->agent_id) : Json()},
                {"id", rejection.key ? Json(rejection.key->id) : Json()},
                {"worker", worker},
                {"cause", name_of(rejection.cause)},
                {"size", rejection.size},
                {"truncated", rejection.truncated}};
  Json details = {{"reason", text(rejection.reason)}};
  add_origin(rejection.origin, facts, details);
  add_trace(rejection.traceparent, details);
  return make_draft(Kind::kRejected, facts.dump(),
                    {{"outcome", details.dump()}, {"message", rejection.message.bytes()}});
}

Draft draft_lost(const RequestKey& key, std::int64_t attempt, std::string_view worker, std::int64_t started_seq) {
  const Json facts = {
      {"agent_id", key.agent_id}, {"id", key.id}, {"attempt", attempt}, {"worker", worker}, {"started", started_seq}};
  return make_draft(Kind::kLost, facts.dump(), {});
}

Draft draft_cancel(const RequestKey& key, const Sender& sender, const std::optional<Origin>& origin) {
  Json facts = {{"agent_id", key.agent_id}, {"id", key.id}, {"auth", auth_facts(sender)}};
  Json unrecorded;
  add_origin(origin, facts, unrecorded);
  return make_draft(Kind::kCancel, facts.dump(), {});
}

}  // namespace glovebox::auditor
