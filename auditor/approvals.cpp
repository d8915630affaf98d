#include "auditor/approvals.h"

#include "auditor/reading.h"
#include "core/clock.h"
#include "core/encoding.h"
#include "core/text.h"
#include "store/keys.h"

namespace glovebox::auditor {
namespace {

using store::Transaction;

bool is_about(const Reading& r, const RequestKey& key) {
  return r.facts.at("agent_id") == key.agent_id && r.facts.at("id") == key.id;
}

// What a decision is bound to.
Json subject_of(const Reading& held) {
  return {{"agent_id", held.facts.at("agent_id")},
          {"id", held.facts.at("id")},
          {"request_digest", held.facts.at("request_digest")},
          {"held", {{"seq", held.record.seq}, {"hash", to_hex(hash_of(held.record.body))}}}};
}

std::optional<Record> find_decision(Transaction& transaction, const PublicKeys& signers, const RequestKey& key,
                                    const Reading& held) {
  std::vector<std::int64_t> seqs;
  for (const store::Row& row : transaction.query(
           "SELECT seq FROM audit.event_rows WHERE kind IN ('approval', 'veto') AND agent_id = $1 AND request_id = $2",
           {key.agent_id, key.id})) {
    seqs.push_back(row.integer(0));
  }
  for (auto& [seq, record] : load_records(transaction, seqs)) {
    const bool is_signed = is_signed_as(record, Kind::kApproval, signers) || is_signed_as(record, Kind::kVeto, signers);
    if (is_signed && Reading(record).facts == subject_of(held)) return std::move(record);
  }
  return std::nullopt;
}

Json act_of(const Record& decision) { return Json::parse(Reading(decision).payload("act"), nullptr, false); }

Json summarise(const RequestKey& key, const HeldJob& job) {
  Json row = {{"id", key.id}, {"agent_id", key.agent_id}, {"state", name_of(job.standing)}, {"seq", job.record.seq}};
  if (job.standing == Standing::kDamaged) return row;
  const Reading r(job.record);
  row["held_at"] = rfc3339(r.time_us());
  row["expires_at"] = rfc3339(job.expires_us);
  row["request_digest"] = job.request_digest;
  row["language"] = r.facts.at("request").at("language");
  for (const char* name : {"user_id", "profile", "task", "workspace"}) row[name] = at(r.request, name);
  row["reason"] = at(r.outcome, "reason");
  row["rules"] = Json::array();
  for (const RaisedAlert& alert : job.alerts) row["rules"].push_back(alert.rule);
  row["decision"] = nullptr;
  if (job.decision) {
    const Json act = act_of(*job.decision);
    row["decision"] = {{"seq", job.decision->seq},
                       {"recorded_at", rfc3339(Reading(*job.decision).time_us())},
                       {"by", at(act, "by")},
                       {"account", at(act, "account")},
                       {"reason", at(act, "reason")}};
  }
  return row;
}

void add_details(const Reading& r, Json& shown) {
  shown["limits"] = r.facts.at("request").at("limits");
  for (const char* name : {"labels", "secrets"}) shown[name] = at(r.request, name);
  for (const char* name : {"code", "stdin"}) shown[name] = repair_utf8(r.payload(name));
  Json files = Json::array();
  for (Json file : at(r.request, "files")) {
    const std::string_view content = r.payload(fmt::format("input/{}", files.size()));
    if (!content.empty() && is_plain_text(content)) file["content"] = content;
    files.push_back(std::move(file));
  }
  shown["files"] = std::move(files);
  shown["findings"] = r.findings();
}

}  // namespace

std::map<RequestKey, std::int64_t> find_held(Transaction& transaction, std::span<const RequestKey> keys) {
  std::map<RequestKey, std::int64_t> seqs;
  if (keys.empty()) return seqs;
  for (const store::Row& row : transaction.query(R"(
      SELECT agent_id, request_id, seq
      FROM audit.outcome_rows JOIN unnest($1::text[], $2::text[]) AS wanted (agent_id, request_id)
      USING (agent_id, request_id) WHERE status = 'held')",
                                                 store::key_parameters(keys))) {
    seqs[{std::string(row.text(0)), std::string(row.text(1))}] = row.integer(2);
  }
  return seqs;
}

std::optional<HeldJob> read_held(Transaction& transaction, const PublicKeys& signers, const RequestKey& key) {
  const auto found = find_held(transaction, {&key, 1});
  if (found.empty()) return std::nullopt;
  const std::int64_t seq = found.begin()->second;
  HeldJob job{.record = std::move(load_records(transaction, {&seq, 1})[seq])};
  job.record.seq = seq;
  if (!is_signed_as(job.record, Kind::kHeld, signers)) return job;
  const Reading held(job.record);
  const bool whole = job.record.payloads.size() == held.body.at("payloads").size();
  const bool erased = !whole && !transaction.query("SELECT FROM audit.erased WHERE seq = $1", {seq}).empty();
  if (!is_about(held, key) || (!whole && !erased)) return job;

  job.request_digest = held.facts.at("request_digest").get<std::string>();
  job.expires_us = held.facts.at("expires_us").get<std::int64_t>();
  for (const std::size_t i : held.alerts()) {
    const Json& finding = held.facts.at("findings").at(i);
    job.alerts.push_back({finding.at("rule").get<std::string>(),
                          finding.at("line").is_null() ? 0 : finding.at("line").get<std::int64_t>(), held.alert_id(i)});
  }
  job.decision = find_decision(transaction, signers, key, held);
  if (erased) {
    job.standing = Standing::kErased;
  } else if (job.decision) {
    job.standing = Reading(*job.decision).is(Kind::kApproval) ? Standing::kApproved : Standing::kRejected;
    const Json act = act_of(*job.decision);
    if (at(act, "reason").is_string()) job.reason = act.at("reason").get<std::string>();
  } else {
    job.standing = now_us() < job.expires_us ? Standing::kPending : Standing::kExpired;
  }
  return job;
}

Expected<std::int64_t> decide_held(Journal& journal, const KeyRing& keys, const Asker& asker, const Ruling& ruling,
                                   const std::function<void(Transaction&)>& wake) {
  Expected<std::int64_t> seq;
  journal.write([&](Appender& appender) {
    Transaction& transaction = appender.transaction();
    const std::optional<HeldJob> job = read_held(transaction, keys.public_keys(), ruling.key);
    if (!job) {
      seq = fail("no such job was held; see `glovebox approvals list`");
    } else if (job->standing == Standing::kDamaged) {
      seq = fail("record {}, which holds this job, is damaged; run `glovebox audit verify`", job->record.seq);
    } else if (job->standing != Standing::kPending) {
      seq = fail("this job is already {}", name_of(job->standing));
    } else if (!ruling.request_digest.empty() && ruling.request_digest != job->request_digest) {
      seq = fail("this job's request has another digest; see `glovebox approvals show`");
    } else {
      const Kind kind = ruling.approves ? Kind::kApproval : Kind::kVeto;
      seq =
          appender.append(draft_act(transaction, kind, subject_of(Reading(job->record)).dump(), asker, {}, &keys)).seq;
      wake(transaction);
    }
  });
  return seq;
}

std::vector<Scrubbed> list_held(store::Database& database, const PublicKeys& signers, const HeldFilter& filter) {
  std::vector<Scrubbed> rows;
  database.transact(store::Mode::kSnapshot, [&](Transaction& transaction) {
    for (const store::Row& row :
         transaction.query(R"(
        SELECT agent_id, request_id FROM audit.outcome_rows
        WHERE status = 'held' AND agent_id = coalesce($1, agent_id) AND request_id = coalesce($2, request_id)
          AND ($3 OR seq NOT IN (SELECT seq FROM audit.past_holds))
        ORDER BY seq)",
                           {filter.agent_id, filter.id, store::Value::boolean(filter.settled_too)})) {
      if (std::ssize(rows) == filter.limit) break;
      const RequestKey key{std::string(row.text(0)), std::string(row.text(1))};
      const HeldJob job = read_held(transaction, signers, key).value();
      if (filter.settled_too || job.standing == Standing::kPending || job.standing == Standing::kDamaged) {
        rows.push_back(Reading::restore(summarise(key, job)));
      }
    }
  });
  return rows;
}

std::optional<Scrubbed> show_held(store::Database& database, const PublicKeys& signers, const RequestKey& key) {
  std::optional<Scrubbed> document;
  database.transact(store::Mode::kSnapshot, [&](Transaction& transaction) {
    const std::optional<HeldJob> job = read_held(transaction, signers, key);
    if (!job) return;
    Json shown = summarise(key, *job);
    if (job->standing != Standing::kDamaged) add_details(Reading(job->record), shown);
    document = Reading::restore(shown);
  });
  return document;
}

}  // namespace glovebox::auditor
