#include "auditor/duties.h"

#include "auditor/acts.h"
#include "auditor/reading.h"
#include "core/clock.h"
#include "core/text.h"

namespace glovebox::auditor {
namespace {

constexpr std::int64_t kConfigurationsCompared = 4;

void append(Journal& journal, const Draft& draft) {
  journal.write([&](Appender& appender) { appender.append(draft); });
}

bool holds(const Record& record, const std::map<std::string, std::string>& contents) {
  return std::ranges::equal(record.payloads, contents, [](const auto& payload, const auto& content) {
    return payload.first == content.first && payload.second.content == content.second;
  });
}

std::int64_t record_unless_recent(Journal& journal, const KeyRing& keys, const Configuration& configuration,
                                  std::int64_t compared) {
  std::map<std::string, std::string> contents;
  for (const auto& [name, text] : configuration) {
    if (!text.empty()) contents[name] = text.bytes();
  }
  std::int64_t seq = 0;
  journal.write([&](Appender& appender) {
    const auto recent = signed_records(appender.transaction(), Kind::kConfiguration, keys.public_keys(), compared);
    const auto same = std::ranges::find_if(recent, [&](const Record& record) { return holds(record, contents); });
    seq =
        same != recent.end() ? same->seq : appender.append(make_draft(Kind::kConfiguration, "{}", contents, &keys)).seq;
  });
  return seq;
}

}  // namespace

// Workers with a few different files may take turns at starting.
std::int64_t record_configuration(Journal& journal, const KeyRing& keys, const Configuration& configuration) {
  return record_unless_recent(journal, keys, configuration, kConfigurationsCompared);
}

std::int64_t record_reconfiguration(Journal& journal, const KeyRing& keys, const Configuration& configuration) {
  return record_unless_recent(journal, keys, configuration, 1);
}

void record_start(Journal& journal, const KeyRing& keys, const WorkerStart& start) {
  const Json facts = {{"worker", start.worker},
                      {"command", start.command},
                      {"release", GLOVEBOX_VERSION},
                      {"backend", start.confinement.backend},
                      {"controls", start.confinement.controls},
                      {"configuration", start.configuration}};
  append(journal, make_draft(Kind::kWorkerStarted, facts.dump(), {{"host", start.host.bytes()}}, &keys));
}

void record_stop(Journal& journal, const KeyRing& keys, const std::string& worker) {
  append(journal, make_draft(Kind::kWorkerStopped, Json{{"worker", worker}}.dump(), {}, &keys));
}

bool is_due(store::Database& database, const KeyRing& keys, Kind kind, std::chrono::seconds interval) {
  bool due = true;
  database.transact(store::Mode::kSnapshot, [&](store::Transaction& transaction) {
    for (const Record& last : signed_records(transaction, kind, keys.public_keys(), 1)) {
      // A record from a clock that runs ahead must not put the next one off for ever.
      const std::chrono::microseconds age(std::abs(now_us() - Reading(last).time_us()));
      due = age * 10 >= interval * 9;
    }
  });
  return due;
}

std::optional<std::int64_t> signed_until_us(store::Database& database) {
  const store::Rows last =
      database.query(store::Mode::kSnapshot,
                     "SELECT body FROM audit.records WHERE seq = (SELECT max(size) - 1 FROM audit.checkpoints)");
  const Json body = last.empty() ? Json() : Json::parse(last[0].bytes(0), nullptr, false);
  const Json& time_us = at(body, "time_us");
  return time_us.is_number_integer() ? std::optional(time_us.get<std::int64_t>()) : std::nullopt;
}

void record_heartbeat(Journal& journal, const KeyRing& keys, const std::string& worker) {
  append(journal, make_draft(Kind::kHeartbeat, Json{{"worker", worker}}.dump(), {}, &keys));
}

Draft draft_verification(const KeyRing& keys, const std::string& worker, const Verification& verification) {
  Json facts = {{"worker", worker}, {"records", verification.records}, {"damage", nullptr}};
  if (!verification.damage) return make_draft(Kind::kVerification, facts.dump(), {}, &keys);

  const auto& [seq, harm, detail] = *verification.damage;
  facts["damage"] = {{"seq", seq}, {"kind", name_of(harm)}};
  facts["agent_id"] = facts["id"] = facts["status"] = nullptr;
  facts["findings"] = Json::array({{{"rule", "audit-damaged"},
                                    {"severity", name_of(Severity::kCritical)},
                                    {"technique", "T1070"},
                                    {"line", nullptr}}});
  const std::string reason = fmt::format("The audit log fails at record {} ({}): {}.", seq, name_of(harm), detail);
  const Json outcome = {{"reason", reason}, {"findings", Json::array({{{"explanation", reason}}})}};
  return make_draft(Kind::kVerification, facts.dump(), {{"outcome", outcome.dump()}}, &keys);
}

}  // namespace glovebox::auditor
