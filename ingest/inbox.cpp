#include "ingest/inbox.h"

#include <algorithm>

#include "store/keys.h"

namespace glovebox::ingest {
namespace {

using store::Array;
using store::Mode;
using store::Row;
using store::Transaction;
using store::Value;

// While the database was away nobody could renew, so the holders get half a lease to do so before their jobs are taken.
constexpr std::string_view kLapsed =
    "(leased_until < now() AND $5 AND now() > pg_postmaster_start_time() + $2 * interval '0.5 ms')";

constexpr std::string_view kFence =
    "id = ANY ($1::bigint[]) AND worker = $3 AND (id, attempt) IN (SELECT * FROM unnest($1::bigint[], $2::integer[]))";

// Binds a ciphertext to its row, so that it cannot be moved to another agent or id.
std::string context_of(const RequestKey& key) { return fmt::format("inbox {} {}", key.agent_id, key.id); }

}  // namespace

Inbox::Inbox(store::Database& database, const KeyRing& keys, std::string worker, std::chrono::milliseconds lease)
    : database_(database), keys_(keys), worker_(std::move(worker)), lease_(lease) {}

std::map<RequestKey, Stored> Inbox::find(Transaction& transaction, std::span<const RequestKey> keys) {
  std::map<RequestKey, Stored> found;
  if (keys.empty()) return found;
  for (const Row& row : transaction.query(R"(
      SELECT agent_id, request_id, request_digest, held_until > now()
      FROM glovebox.inbox JOIN unnest($1::text[], $2::text[]) AS wanted (agent_id, request_id)
      USING (agent_id, request_id))",
                                          store::key_parameters(keys))) {
    found[{std::string(row.text(0)), std::string(row.text(1))}] = {std::string(row.text(2)), row.text(3) == "t"};
  }
  return found;
}

void Inbox::add(Transaction& transaction, std::span<const Arrival> arrivals) const {
  if (arrivals.empty()) return;
  Array agents, ids, digests, sealed, topics, partitions, offsets;
  for (const Arrival& arrival : arrivals) {
    const std::optional<Origin>& origin = arrival.message->origin;
    agents.add(arrival.key.agent_id);
    ids.add(arrival.key.id);
    digests.add(arrival.request_digest);
    sealed.add(Value::bytes(keys_.seal(arrival.message->bytes, context_of(arrival.key))));
    topics.add(origin ? Value(origin->topic) : Value());
    partitions.add(origin ? Value(origin->partition) : Value());
    offsets.add(origin ? Value(origin->offset) : Value());
  }
  transaction.query(R"(
      INSERT INTO glovebox.inbox
        (agent_id, request_id, request_digest, sealed, topic, "partition", "offset", awaited, leased_until)
      SELECT *, (topic IS NOT NULL)::integer, CASE WHEN topic IS NULL THEN now() + $8 * interval '1 ms' END
      FROM unnest($1::text[], $2::text[], $3::text[], $4::bytea[], $5::text[], $6::integer[], $7::bigint[])
        AS arrival (agent_id, request_id, request_digest, sealed, topic, "partition", "offset"))",
                    {agents, ids, digests, sealed, topics, partitions, offsets, lease_.count()});
}

void Inbox::await_again(Transaction& transaction, std::span<const RequestKey> keys) {
  if (keys.empty()) return;
  transaction.query(R"(
      UPDATE glovebox.inbox i SET awaited = awaited + repeats.count
      FROM (SELECT agent_id, request_id, count(*) FROM unnest($1::text[], $2::text[]) AS wanted (agent_id, request_id)
            GROUP BY 1, 2) repeats
      WHERE (i.agent_id, i.request_id) = (repeats.agent_id, repeats.request_id))",
                    store::key_parameters(keys));
}

store::Rows Inbox::update(const std::string& sql, const std::vector<Value>& parameters) {
  try {
    return database_.query(Mode::kRelaxed, sql, parameters);
  } catch (const store::Unavailable&) {
    last_outage_ = Clock::now();
    throw;
  }
}

// A claim need not be durable by itself: if a crash undoes it, the fence refuses its `started` record.
std::vector<Claimed> Inbox::claim_where(std::string_view choice, const Value& first, const Value& second) {
  const std::string sql = fmt::format(R"(
      UPDATE glovebox.inbox
      SET attempt = attempt + 1, worker = $1, leased_until = now() + $2 * interval '1 ms', held_until = NULL
      WHERE id = ANY (ARRAY(SELECT id FROM glovebox.inbox WHERE {} FOR UPDATE SKIP LOCKED))
      RETURNING id, attempt, agent_id, request_id, request_digest, topic, "partition", "offset", sealed, was_held)",
                                      choice);
  std::vector<Claimed> claims;
  const Value may_take_over = Value::boolean(Clock::now() > last_outage_.load() + lease_ / 2);
  for (const Row& row : update(sql, {worker_, lease_.count(), first, second, may_take_over})) {
    Claim claim{.row = row.integer(0),
                .attempt = row.integer(1),
                .key = {std::string(row.text(2)), std::string(row.text(3))},
                .request_digest = std::string(row.text(4))};
    if (!row.is_null(5)) claim.origin = Origin{std::string(row.text(5)), row.integer(6), row.integer(7)};
    auto message = keys_.open(row.bytes(8), context_of(claim.key));
    claims.push_back({std::move(claim), std::move(message), row.text(9) == "t"});
  }
  std::ranges::sort(claims, {}, [](const Claimed& each) { return each.claim.row; });
  return claims;
}

std::vector<Claimed> Inbox::claim(std::size_t most, std::span<const std::int64_t> held) {
  return claim_where(
      fmt::format(
          "held_until IS NULL AND (leased_until IS NULL OR {}) AND id <> ALL ($3::bigint[]) ORDER BY id LIMIT $4",
          kLapsed),
      Array(held), static_cast<std::int64_t>(most));
}

std::optional<Claimed> Inbox::claim(const RequestKey& key) {
  auto claims =
      claim_where(fmt::format("agent_id = $3 AND request_id = $4 AND (held_until IS NULL OR held_until <= now()) "
                              "AND (worker IS NULL OR {})",
                              kLapsed),
                  key.agent_id, key.id);
  if (claims.empty()) return std::nullopt;
  return std::move(claims.front());
}

// Skipping locked rows keeps this from deadlocking with a commit that is closing them.
void Inbox::renew(std::span<const std::int64_t> rows) {
  if (rows.empty()) return;
  update(R"(
      UPDATE glovebox.inbox SET leased_until = now() + $2 * interval '1 ms'
      WHERE id = ANY (ARRAY(
        SELECT id FROM glovebox.inbox WHERE id = ANY ($3::bigint[]) AND worker = $1 FOR UPDATE SKIP LOCKED)))",
         {worker_, lease_.count(), Array(rows)});
}

std::int64_t Inbox::depth() {
  return database_.query(Mode::kSnapshot, "SELECT count(*) FROM glovebox.inbox WHERE held_until IS NULL")[0].integer(0);
}

void Inbox::wake(Transaction& transaction, const RequestKey& key) {
  transaction.query("UPDATE glovebox.inbox SET held_until = NULL WHERE agent_id = $1 AND request_id = $2",
                    {key.agent_id, key.id});
}

void Inbox::wake_expired() {
  update(R"(
      UPDATE glovebox.inbox SET held_until = NULL
      WHERE id = ANY (ARRAY(SELECT id FROM glovebox.inbox WHERE held_until <= now() FOR UPDATE SKIP LOCKED)))",
         {});
}

std::int64_t Inbox::parked_of(const std::string& agent_id) {
  const std::string sql = "SELECT count(*) FROM glovebox.inbox WHERE agent_id = $1 AND held_until IS NOT NULL";
  return database_.query(Mode::kSnapshot, sql, {agent_id})[0].integer(0);
}

std::vector<Value> Inbox::fence_parameters(std::span<const Claim* const> claims) const {
  Array rows;
  Array attempts;
  for (const Claim* claim : claims) {
    rows.add(claim->row);
    attempts.add(claim->attempt);
  }
  return {rows, attempts, worker_};
}

std::set<std::int64_t> Inbox::standing(Transaction& transaction, std::span<const Claim* const> claims) {
  std::set<std::int64_t> rows;
  if (claims.empty()) return rows;
  const std::string sql = fmt::format("SELECT id FROM glovebox.inbox WHERE {}", kFence);
  for (const Row& row : transaction.query(sql, fence_parameters(claims))) rows.insert(row.integer(0));
  return rows;
}

std::map<std::int64_t, std::int64_t> Inbox::close(Transaction& transaction, std::span<const Claim* const> claims) {
  std::map<std::int64_t, std::int64_t> awaited;
  if (claims.empty()) return awaited;
  const std::string sql = fmt::format("DELETE FROM glovebox.inbox WHERE {} RETURNING id, awaited", kFence);
  for (const Row& row : transaction.query(sql, fence_parameters(claims))) awaited[row.integer(0)] = row.integer(1);
  return awaited;
}

// The attempt's number is used again, safely: only the claim that is given up here ever had it.
std::optional<std::int64_t> Inbox::park(Transaction& transaction, const Claim& claim, std::int64_t until_us) {
  const store::Rows rows = transaction.query(R"(
      UPDATE glovebox.inbox
      SET attempt = attempt - 1, worker = NULL, leased_until = NULL, held_until = $4, was_held = true
      WHERE id = $1 AND attempt = $2 AND worker = $3 RETURNING awaited)",
                                             {claim.row, claim.attempt, worker_, Value::time(until_us)});
  return rows.empty() ? std::nullopt : std::optional(rows[0].integer(0));
}

}  // namespace glovebox::ingest
