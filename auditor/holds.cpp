#include "auditor/holds.h"

#include <algorithm>

#include "auditor/reading.h"
#include "core/clock.h"

namespace glovebox::auditor {
namespace {

Json describe_act(const Record& record) {
  const Reading reading(record);
  const Json act = Json::parse(reading.payload("act"), nullptr, false);
  return {{"seq", record.seq},
          {"recorded_at", rfc3339(reading.time_us())},
          {"by", at(act, "by")},
          {"account", at(act, "account")},
          {"reason", at(act, "reason")}};
}

std::map<std::int64_t, Record> load_hold_records(store::Transaction& transaction) {
  std::vector<std::int64_t> seqs;
  for (const store::Row& row : transaction.query("SELECT seq FROM audit.event_rows WHERE kind = 'hold'")) {
    seqs.push_back(row.integer(0));
  }
  return load_records(transaction, seqs);
}

}  // namespace

std::vector<Hold> read_holds(store::Transaction& transaction, const PublicKeys& keys) {
  std::map<std::int64_t, Json> releases;
  for (const Record& record : signed_records(transaction, Kind::kRelease, keys)) {
    releases.emplace(Reading(record).facts.at("hold").get<std::int64_t>(), describe_act(record));
  }

  std::vector<Hold> holds;
  for (const auto& [seq, record] : load_hold_records(transaction)) {
    if (!is_signed_as({record.seq, record.hash, record.body, {}}, Kind::kHold, keys)) continue;
    const bool released = releases.contains(seq);
    const Reading reading(record);
    auto filter = filter_from_json(reading.payload("selector"));
    if (!filter || !is_signed_as(record, Kind::kHold, keys)) {
      if (released) continue;
      throw Failure(fmt::format("hold {} stands, but its filter cannot be read; run `glovebox audit verify`", seq));
    }
    Json description = describe_act(record);
    description["filter"] = Json::parse(to_json(*filter));
    description["release"] = released ? releases.at(seq) : Json();
    holds.push_back({seq, released, std::move(*filter), Reading::restore(description)});
  }
  return holds;
}

std::int64_t add_hold(Journal& journal, const KeyRing& keys, const Asker& asker, const Filter& filter) {
  std::int64_t seq = 0;
  journal.write([&](Appender& appender) {
    seq =
        appender
            .append(draft_act(appender.transaction(), Kind::kHold, "{}", asker, {{"selector", to_json(filter)}}, &keys))
            .seq;
  });
  return seq;
}

Expected<std::int64_t> release_hold(Journal& journal, const KeyRing& keys, const Asker& asker, std::int64_t hold) {
  Expected<std::int64_t> seq;
  journal.write([&](Appender& appender) {
    // Not by `read_holds`, so that a damaged hold can be released.
    store::Transaction& transaction = appender.transaction();
    const auto releases_it = [&](const Record& record) { return Reading(record).facts.at("hold") == hold; };
    if (!load_hold_records(transaction).contains(hold)) {
      seq = fail("there is no hold {}; see `glovebox audit hold list`", hold);
    } else if (std::ranges::any_of(signed_records(transaction, Kind::kRelease, keys.public_keys()), releases_it)) {
      seq = fail("hold {} has already been released", hold);
    } else {
      seq = appender.append(draft_act(transaction, Kind::kRelease, Json{{"hold", hold}}.dump(), asker, {}, &keys)).seq;
    }
  });
  return seq;
}

}  // namespace glovebox::auditor
