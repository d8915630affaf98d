// The approval queue. What it shows is checked against the signature of the job's `held` record.
#include "auditor/approvals.h"

#include "gateway/console/parts.h"
#include "gateway/console/visit.h"
#include "ingest/inbox.h"

namespace glovebox::gateway::console {
namespace {

Html decision_form(const Visit& visit, const Json& job) {
  if (job.at("state") != "pending")
    return facts(job.value("decision", Json()), {{"by", "By"}, {"recorded_at", "Time (UTC)"}, {"reason", "Reason"}});
  if (visit.person.role != Role::kApprover) return Html(R"(<p class="note">Only an approver can decide.</p>)");
  // Enter presses the first button, so that is the safe one.
  return Html(
      R"({}<input type="hidden" name="agent" value="{}"><input type="hidden" name="id" value="{}"><input type="hidden" name="digest" value="{}">
<label>Reason <input name="reason" required maxlength="1000"></label><p class="actions"><button name="verdict" value="reject" class="danger">Reject</button>
<button name="verdict" value="approve">Approve</button></p></form><p class="note">The agent is told the reason for a rejection.</p>)",
      visit.form("/console/decide"), job.at("agent_id"), job.at("id"), job.at("request_digest"));
}

}  // namespace

void approval_queue(const Visit& visit) {
  Html rows;
  for (const Scrubbed& document :
       auditor::list_held(visit.services.database, visit.services.keys.public_keys(), {.limit = 200})) {
    const Json job = Json::parse(document.bytes());
    Html rules;
    for (const Json& rule : member(job, "rules")) rules += Html(R"(<span class="tag">{}</span> )", rule);
    rows += Html("<tr><td>{}</td><td>{}</td><td>{}</td><td>{}</td><td>{}</td><td>{}</td></tr>",
                 job_link("/console/held", job.at("agent_id"), job.at("id")), job.at("agent_id"),
                 badge(job.at("state")), rules, moment(member(job, "held_at")), moment(member(job, "expires_at")));
  }
  const Html queue = rows.empty() ? Html(R"(<p class="note">No job is waiting.</p>)")
                                  : table({"Request", "Agent", "State", "Held for", "Since (UTC)", "Expires"}, rows);
  visit.show("Approvals", "Approvals", Html("<h1>Approvals</h1>{}", card("Waiting, the oldest first", queue)));
}

void held_job(const Visit& visit) {
  const RequestKey key = visit.job();
  const auto document = auditor::show_held(visit.services.database, visit.services.keys.public_keys(), key);
  if (!document) throw Refusal(404, "not_found", "No such job was held.");
  const Json job = Json::parse(document->bytes());
  if (job.at("state") == "damaged")
    throw Refusal(409, "conflict", "This job's record is damaged. Run glovebox audit verify.");
  visit.record_view("held", key);

  Html story = card("Findings", other_findings(job.at("findings")));
  story += card("Code", listing(job.at("code"), job.at("findings")));
  story += card("Standard input", output(job.at("stdin")));
  for (const Json& file : job.at("files")) {
    const Html text = output(member(file, "content"));
    story += card(
        "File " + file.value("path", ""),
        text.empty()
            ? facts(file, {{"media_type", "Type"}, {"size", "Bytes"}, {"sha256", "SHA-256"}, {"withheld", "Withheld"}})
            : text);
  }
  Html side = card("Decision", decision_form(visit, job));
  side += card("Details", facts(job, {{"agent_id", "Agent"},
                                      {"user_id", "User"},
                                      {"task", "Task"},
                                      {"labels", "Labels"},
                                      {"language", "Language"},
                                      {"profile", "Profile"},
                                      {"workspace", "Workspace"},
                                      {"secrets", "Secrets"},
                                      {"held_at", "Held (UTC)"},
                                      {"expires_at", "Expires"},
                                      {"limits", "Limits"}}));
  visit.show(key.id, "Approvals",
             Html(R"(<h1>{} {}</h1><div class="columns"><div>{}</div><aside>{}</aside></div>)", key.id,
                  badge(job.at("state")), story, side));
}

void decide(const Visit& visit) {
  if (visit.person.role != Role::kApprover) throw Refusal(403, "forbidden", "Only an approver can decide.");
  const RequestKey key = visit.job();
  const std::string verdict = field(visit.fields, "verdict");
  const std::string reason = field(visit.fields, "reason");
  const std::string digest = field(visit.fields, "digest");
  if (reason.empty() || digest.empty() || (verdict != "approve" && verdict != "reject"))
    throw Refusal(400, "invalid", "A decision needs a verdict and a reason.");
  auditor::Journal journal(visit.services.database, {});
  const auto seq =
      auditor::decide_held(journal, visit.services.keys, visit.asker(reason), {key, verdict == "approve", digest},
                           [&](store::Transaction& transaction) { ingest::Inbox::wake(transaction, key); });
  if (!seq) throw Refusal(409, "conflict", "Nothing was decided: " + seq.error().message + ".");
  redirect(visit.exchange, "/console/approvals");
}

}  // namespace glovebox::gateway::console
