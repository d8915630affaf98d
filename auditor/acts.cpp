#include "auditor/acts.h"

#include "auditor/reading.h"
#include "core/text.h"

namespace glovebox::auditor {

Draft draft_act(store::Transaction& transaction, Kind kind, std::string_view facts, const Asker& asker,
                std::map<std::string, std::string> other_payloads, const KeyRing* signer) {
  const Json act = {{"by", repair_utf8(asker.by.bytes())},
                    {"account", repair_utf8(asker.account.bytes())},
                    {"role", transaction.query("SELECT session_user")[0].text(0)},
                    {"reason", repair_utf8(asker.reason.bytes())}};
  other_payloads["act"] = act.dump();
  return make_draft(kind, facts, std::move(other_payloads), signer);
}

std::vector<Record> signed_records(store::Transaction& transaction, Kind kind, const PublicKeys& keys,
                                   std::int64_t most) {
  std::vector<std::int64_t> seqs;
  for (const store::Row& row : transaction.query(
           "SELECT seq FROM audit.event_rows WHERE kind = $1 ORDER BY seq DESC LIMIT $2", {name_of(kind), most})) {
    seqs.push_back(row.integer(0));
  }
  std::vector<Record> records;
  for (auto& [seq, record] : load_records(transaction, seqs)) {
    if (is_signed_as(record, kind, keys)) records.push_back(std::move(record));
  }
  return records;
}

std::string ranges_json(std::span<const std::int64_t> seqs) {
  Json ranges = Json::array();
  for (const std::int64_t seq : seqs) {
    if (!ranges.empty() && ranges.back().at(1) == seq - 1) {
      ranges.back().at(1) = seq;
    } else {
      ranges.push_back({seq, seq});
    }
  }
  return ranges.dump();
}

}  // namespace glovebox::auditor
