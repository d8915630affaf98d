#include "auditor/agent_keys.h"

#include "auditor/reading.h"
#include "core/encoding.h"

namespace glovebox::auditor {
namespace {

// A record from a ring that we lack may be genuine, so it takes away what it would, and grants nothing.
void apply(const Record& stored, const PublicKeys& signers, KeyRegistry& registry) {
  const Record record{stored.seq, stored.hash, stored.body, {}};
  const Signed verdict = check_signature(record.body, signers);
  if (verdict == Signed::kBadly) return;
  const Reading r(record);
  const auto key_id = r.facts.at("key_id").get<std::string>();
  if (r.is(Kind::kRevocation)) return registry.revoke(key_id, r.time_us());

  AgentKey key{.id = key_id,
               .agent_id = r.facts.at("agent_id").get<std::string>(),
               .delegate = r.facts.at("delegate").get<bool>(),
               .issued_us = r.time_us()};
  if (r.facts.contains("role")) key.role = from_name<Role>(r.facts.at("role").get<std::string>());
  if (is_signed_as(record, Kind::kAgentKey, signers)) {
    key.public_key = from_base64(r.facts.value("public_key", "")).value_or("");
    if (key.role) key.digest = r.facts.at("digest").get<std::string>();
  }
  registry.add(std::move(key));
}

std::shared_ptr<const KeyRegistry> read_all(store::Transaction& transaction, const KeyRing& keys) {
  return KeyDirectory([&] { return keys.public_keys(); }).read(transaction);
}

}  // namespace

std::shared_ptr<const KeyRegistry> KeyDirectory::last_read() const {
  const std::lock_guard lock(mutex_);
  return registry_;
}

std::shared_ptr<const KeyRegistry> KeyDirectory::read(store::Transaction& transaction) {
  std::unique_lock lock(mutex_);
  const std::int64_t known = last_seq_;
  lock.unlock();
  std::vector<std::int64_t> seqs;
  for (const store::Row& row : transaction.query(
           "SELECT seq FROM audit.event_rows WHERE kind IN ('agent_key', 'revocation') AND seq > $1", {known})) {
    seqs.push_back(row.integer(0));
  }
  if (seqs.empty()) return last_read();
  const auto records = load_records(transaction, seqs);
  const PublicKeys signers = signers_();

  lock.lock();
  auto next = std::make_shared<KeyRegistry>(*registry_);
  for (const auto& [seq, record] : records) {
    if (seq <= last_seq_) continue;
    last_seq_ = seq;
    try {
      apply(record, signers, *next);
    } catch (const Json::exception&) {
      continue;  // no Glovebox wrote it, and `audit verify` says so
    }
  }
  return registry_ = std::move(next);
}

std::shared_ptr<const KeyRegistry> KeyDirectory::read(store::Database& database) {
  std::shared_ptr<const KeyRegistry> registry;
  database.transact(store::Mode::kSnapshot, [&](store::Transaction& transaction) { registry = read(transaction); });
  return registry;
}

Expected<std::int64_t> issue_key(Journal& journal, const KeyRing& keys, const Asker& asker, const AgentKey& key) {
  Json facts = {{"agent_id", key.agent_id}, {"key_id", key.id}, {"delegate", key.delegate}};
  facts.update(key.role ? Json{{"role", name_of(*key.role)}, {"digest", key.digest}}
                        : Json{{"public_key", to_base64(key.public_key)}});
  Expected<std::int64_t> seq;
  journal.write([&](Appender& appender) {
    if (read_all(appender.transaction(), keys)->find(key.id) != nullptr) {
      seq = fail("the key {} has been issued before; make a new one", key.id);
    } else {
      seq = appender.append(draft_act(appender.transaction(), Kind::kAgentKey, facts.dump(), asker, {}, &keys)).seq;
    }
  });
  return seq;
}

Expected<std::int64_t> revoke_key(Journal& journal, const KeyRing& keys, const Asker& asker, const std::string& key_id,
                                  const std::function<void(store::Transaction&)>& mark_jobs) {
  Expected<std::int64_t> seq;
  journal.write([&](Appender& appender) {
    const auto registry = read_all(appender.transaction(), keys);
    const AgentKey* key = registry->find(key_id);
    if (key == nullptr) {
      seq = fail("no key has that id; see `glovebox keys list`");
    } else if (key->revoked_us) {
      seq = fail("that key has already been revoked");
    } else {
      const Json facts = {{"agent_id", key->agent_id}, {"key_id", key_id}};
      seq = appender.append(draft_act(appender.transaction(), Kind::kRevocation, facts.dump(), asker, {}, &keys)).seq;
      mark_jobs(appender.transaction());
    }
  });
  return seq;
}

}  // namespace glovebox::auditor
