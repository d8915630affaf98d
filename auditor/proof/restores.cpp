#include "auditor/proof/restores.h"

#include <algorithm>
#include <set>

#include "auditor/reading.h"
#include "core/crypto.h"
#include "core/encoding.h"

namespace glovebox::auditor {
namespace {

constexpr std::int64_t kVerificationsRead = 1000;

// A worker that went on after the restore has since filled the log with other records, but it noted the loss first.
std::optional<std::int64_t> noted_end(store::Transaction& transaction, const PublicKeys& keys, std::int64_t from,
                                      std::int64_t before) {
  for (const Record& record : signed_records(transaction, Kind::kVerification, keys, kVerificationsRead)) {
    const Json body = Json::parse(record.body);
    const Json& damage = at(body.at("facts"), "damage");
    if (at(damage, "kind") != name_of(Harm::kRolledBack)) continue;
    if (const auto seq = damage.at("seq").get<std::int64_t>(); seq >= from && seq < before) return seq;
  }
  return std::nullopt;
}

}  // namespace

Restores::Restores(store::Transaction& transaction, const PublicKeys& keys) {
  for (const Record& record : signed_records(transaction, Kind::kRestore, keys)) {
    const Json facts = Json::parse(record.body).at("facts");
    restores_.push_back({record.seq, facts.at("kept"), facts.at("abandoned"), facts.at("origin")});
  }
}

std::string Restores::origin(const KeyRing& keys) const {
  return restores_.empty() ? keys.log_name() : restores_.back().origin;
}

bool Restores::excuses(const Checkpoint& checkpoint) const {
  return std::ranges::any_of(restores_, [&](const Restore& restore) {
    return checkpoint.size > restore.kept && std::ranges::count(restore.abandoned, checkpoint.origin) > 0;
  });
}

Damage mismatch(store::Transaction& transaction, const PublicKeys& keys, const Checkpoint& checkpoint,
                std::int64_t size, std::int64_t sound) {
  const auto end = size < checkpoint.size ? size : noted_end(transaction, keys, sound, checkpoint.size);
  if (end) {
    return {*end, Harm::kRolledBack,
            fmt::format("a checkpoint covers {} records, and the log ended after {}: the database was restored from an "
                        "old backup, or its newest records were deleted. See \"After a restore\" in docs/audit.md",
                        checkpoint.size, *end)};
  }
  return {sound, Harm::kRewritten,
          fmt::format("the records from here to {} are not all those that a checkpoint signed", checkpoint.size - 1)};
}

Record accept_restore(Journal& journal, const KeyRing& keys, std::span<const Checkpoint> lost, const Asker& asker) {
  Record record;
  journal.write([&](Appender& appender) {
    store::Transaction& transaction = appender.transaction();
    const auto kept = latest_stored_checkpoint(transaction, keys.public_keys());
    std::set<std::string> abandoned = {Restores(transaction, keys.public_keys()).origin(keys)};
    Json evidence = Json::array();
    for (const Checkpoint& checkpoint : lost) {
      abandoned.insert(checkpoint.origin);
      evidence.push_back({{"size", checkpoint.size}, {"root", to_hex(checkpoint.root)}});
    }
    const Json facts = {{"kept", kept ? kept->size : 0},
                        {"abandoned", abandoned},
                        {"lost", evidence},
                        {"origin", fmt::format("{}/{}", keys.log_name(), to_hex(random_bytes(4)))}};
    record = appender.append(draft_act(transaction, Kind::kRestore, facts.dump(), asker, {}, &keys));
  });
  return record;
}

}  // namespace glovebox::auditor
