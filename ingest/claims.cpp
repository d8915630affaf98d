// The inbox's claims, leases and fences.
#include <algorithm>

#include "ingest/inbox.h"

namespace glovebox::ingest {
namespace {

using store::Array;
using store::Mode;
using store::Row;
using store::Transaction;
using store::Value;

constexpr std::chrono::milliseconds kAskAgain{100};

constexpr std::string_view kWaiting = "held_until IS NULL AND leased_until IS NULL AND NOT behind";

// The pairs are compared as text, since a join takes longer to plan than all of this takes to run.
constexpr std::string_view kFence =
    "id = ANY ($1::bigint[]) AND worker = $3 AND id || ' ' || attempt = ANY ($2::text[])";

std::set<const Claim*> keys_of(const std::map<const Claim*, std::int64_t>& found) {
  std::set<const Claim*> claims;
  for (const auto& [claim, number] : found) claims.insert(claim);
  return claims;
}

// The agent is given as a range, so that no index but the one for waiting rows has the order.
constexpr std::string_view kOldest = R"(
    SELECT next.* FROM unnest($1::text[], $2::bigint[]) AS turn (agent, count), LATERAL (
      SELECT id, agent_id, memory_mb, attempt + 1 FROM glovebox.inbox
      WHERE agent_id BETWEEN turn.agent AND turn.agent AND {} ORDER BY agent_id, id LIMIT turn.count
      FOR UPDATE SKIP LOCKED) next)";

}  // namespace

// A claim need not be durable by itself: if a crash undoes it, the fence refuses its `started` record.
void Inbox::update(const std::function<void(Transaction&)>& work) {
  try {
    database_.transact(Mode::kQueue, work);
  } catch (const store::Unavailable&) {
    last_outage_ = Clock::now();
    throw;
  }
}

// While the database was away nobody could renew, so the holders get half a lease to do so before their jobs are taken.
std::string Inbox::lapsed() const {
  if (Clock::now() <= last_outage_.load() + lease_ / 2) return "false";
  return fmt::format("(leased_until < now() AND now() > pg_postmaster_start_time() + interval '{} ms')",
                     lease_.count() / 2);
}

std::vector<Claimed> Inbox::claim_rows(Transaction& transaction, std::string_view rows,
                                       std::vector<Value> parameters) const {
  parameters.insert(parameters.end(), {worker_, lease_.count()});
  const std::string sql = fmt::format(R"(
      UPDATE glovebox.inbox
      SET attempt = attempt + 1, worker = ${}, leased_until = now() + ${} * interval '1 ms', held_until = NULL
      WHERE id = ANY ({})
      RETURNING id, attempt, agent_id, request_id, request_digest, topic, "partition", "offset", sealed, was_held, auth,
                key_id, traceparent, halt, ends_at <= now(), memory_mb,
                (date_part('epoch', now() - received_at) * 1e6)::bigint, workspace)",
                                      parameters.size() - 1, parameters.size(), rows);
  std::vector<Claimed> claims;
  for (const Row& row : transaction.query(sql, parameters)) {
    Claim claim{.row = row.integer(0),
                .attempt = row.integer(1),
                .key = {std::string(row.text(2)), std::string(row.text(3))},
                .request_digest = std::string(row.text(4)),
                .sender = {from_name<Auth>(row.text(10)).value_or(Auth::kNone), std::string(row.text(11))},
                .traceparent = std::string(row.text(12)),
                .workspace = std::string(row.text(17))};
    if (!row.is_null(5)) claim.origin = Origin{std::string(row.text(5)), row.integer(6), row.integer(7)};
    auto message = keys_.open(row.bytes(8), context_of(claim.key, claim.sender));
    std::optional<Halt> halt = from_name<Halt>(row.text(13));
    if (!halt && row.text(14) == "t") halt = Halt::kOverdue;
    claims.push_back({std::move(claim), std::move(message), row.text(9) == "t", halt, row.integer(15),
                      std::chrono::microseconds(row.integer(16))});
  }
  std::ranges::sort(claims, {}, [](const Claimed& each) { return each.claim.row; });
  return claims;
}

std::vector<std::string> Inbox::agents_after(const std::string& agent_id, std::int64_t most) {
  const std::string sql = fmt::format(R"(
      WITH RECURSIVE found (agent) AS (
        SELECT $1::text COLLATE "C"
        UNION ALL
        SELECT (SELECT agent_id FROM glovebox.inbox WHERE agent_id > agent AND {} ORDER BY agent_id, id LIMIT 1)
        FROM found WHERE agent IS NOT NULL)
      SELECT agent FROM found WHERE agent > $1 LIMIT $2)",
                                      kWaiting);
  std::vector<std::string> agents;
  update([&](Transaction& transaction) {
    for (const Row& row : transaction.query(sql, {agent_id, most})) agents.emplace_back(row.text(0));
  });
  return agents;
}

Served Inbox::serve(Transaction& transaction, std::span<const Turn> turns, const Take& take) const {
  Array agents;
  Array counts;
  std::map<std::string, std::int64_t, std::less<>> unserved;
  for (const auto& [agent_id, count] : turns) {
    agents.add(agent_id);
    counts.add(count);
    unserved[agent_id] = count;
  }
  std::vector<std::int64_t> taken;
  for (const Row& row : transaction.query(fmt::format(kOldest, kWaiting), {agents, counts})) {
    const Need need{std::string(row.text(1)), row.integer(2), row.integer(3)};
    --unserved.at(need.agent_id);
    if (take(need)) {
      taken.push_back(row.integer(0));
    } else {
      unserved.at(need.agent_id) = 0;
    }
  }
  Served served;
  if (!taken.empty()) served.claims = claim_rows(transaction, "$1::bigint[]", {Array(taken)});
  for (const auto& [agent_id, count] : unserved) {
    if (count > 0) served.exhausted.push_back(agent_id);
  }
  return served;
}

Served Inbox::claim(std::span<const Turn> turns, const Take& take) {
  Served served;
  update([&](Transaction& transaction) { served = serve(transaction, turns, take); });
  return served;
}

// The rate is kept by the generic cell rate algorithm: an agent may run up a debt of `burst` intervals.
Served Inbox::claim(const Turn& turn, const Pace& pace, const Take& take) {
  Served served;
  update([&](Transaction& transaction) {
    const std::int64_t debt_us = transaction
                                     .query(R"(
        INSERT INTO glovebox.paces AS p VALUES ($1, clock_timestamp())
        ON CONFLICT (agent_id) DO UPDATE SET paid_until = greatest(p.paid_until, clock_timestamp())
        RETURNING greatest((date_part('epoch', paid_until - clock_timestamp()) * 1e6)::bigint, 0))",
                                            {turn.agent_id})[0]
                                     .integer(0);
    const std::int64_t interval_us = pace.max_per_minute ? 60'000'000 / *pace.max_per_minute : 0;
    Turn allowed = turn;
    std::chrono::microseconds wait = kAskAgain;
    if (pace.max_running) {
      const char* sql = "SELECT count(*) FROM glovebox.inbox WHERE agent_id = $1 AND leased_until IS NOT NULL";
      allowed.count =
          std::min(allowed.count, *pace.max_running - transaction.query(sql, {turn.agent_id})[0].integer(0));
    }
    if (const std::int64_t credit_us = pace.burst * interval_us - debt_us;
        credit_us < allowed.count * interval_us && interval_us > 0) {
      allowed.count = credit_us / interval_us;
      wait = std::chrono::microseconds(interval_us - credit_us % interval_us);
    }

    if (allowed.count > 0) served = serve(transaction, {&allowed, 1}, take);
    if (allowed.count < turn.count) served.paced = std::min<std::chrono::microseconds>(wait, std::chrono::seconds(1));
    if (served.claims.empty() || interval_us == 0) return;
    transaction.query("UPDATE glovebox.paces SET paid_until = paid_until + $2 * interval '1 us' WHERE agent_id = $1",
                      {turn.agent_id, std::ssize(served.claims) * interval_us});
  });
  return served;
}

std::optional<Claimed> Inbox::claim(const RequestKey& key) {
  return claim_one(
      fmt::format("request_id = $2 AND (NOT behind OR ends_at <= now()) AND (worker IS NULL OR {})", lapsed()), key);
}

std::optional<Claimed> Inbox::claim_ahead_of(const RequestKey& key) {
  return claim_one(fmt::format(R"(
      workspace = (SELECT workspace FROM glovebox.inbox WHERE agent_id = $1 AND request_id = $2 AND behind)
      AND NOT behind AND topic IS NULL AND (leased_until IS NULL OR {}))",
                               lapsed()),
                   key);
}

std::optional<Claimed> Inbox::claim_one(std::string_view condition, const RequestKey& key) {
  const std::string row = fmt::format(R"(ARRAY(
      SELECT id FROM glovebox.inbox
      WHERE agent_id = $1 AND (held_until IS NULL OR least(held_until, ends_at) <= now()) AND {}
      FOR UPDATE SKIP LOCKED))",
                                      condition);
  std::vector<Claimed> claims;
  update([&](Transaction& transaction) { claims = claim_rows(transaction, row, {key.agent_id, key.id}); });
  if (claims.empty()) return std::nullopt;
  return std::move(claims.front());
}

std::vector<Claimed> Inbox::claim_halted(std::int64_t most) {
  std::vector<Claimed> claims;
  update([&](Transaction& transaction) {
    claims = claim_rows(transaction, R"(ARRAY(
        SELECT id FROM glovebox.inbox WHERE ends_at <= now() AND leased_until IS NULL ORDER BY ends_at LIMIT $1
        FOR UPDATE SKIP LOCKED))",
                        {most});
  });
  return claims;
}

// Skipping locked rows keeps this from deadlocking with a commit that is closing them.
void Inbox::renew(std::span<const std::int64_t> rows) {
  if (rows.empty()) return;
  update([&](Transaction& transaction) {
    transaction.query(R"(
        UPDATE glovebox.inbox SET leased_until = now() + $2 * interval '1 ms'
        WHERE id = ANY (ARRAY(
          SELECT id FROM glovebox.inbox WHERE id = ANY ($3::bigint[]) AND worker = $1 FOR UPDATE SKIP LOCKED)))",
                      {worker_, lease_.count(), Array(rows)});
  });
}

std::set<const Claim*> Inbox::still_wanted(std::span<const Claim* const> claims) {
  std::set<const Claim*> wanted;
  update([&](Transaction& transaction) {
    const char* sql = "SELECT id, attempt, 0 FROM glovebox.inbox WHERE {} AND halt IS DISTINCT FROM 'cancelled'";
    wanted = keys_of(fenced(transaction, sql, claims));
  });
  return wanted;
}

void Inbox::reclaim(std::span<const std::int64_t> in_hand) {
  const std::string sql = fmt::format(R"(
      WITH lapsed AS (
        UPDATE glovebox.inbox SET worker = NULL, leased_until = NULL WHERE id = ANY (ARRAY(
          SELECT id FROM glovebox.inbox WHERE {} AND id <> ALL ($1::bigint[]) FOR UPDATE SKIP LOCKED))),
      expired AS (
        UPDATE glovebox.inbox SET held_until = NULL WHERE id = ANY (ARRAY(
          SELECT id FROM glovebox.inbox WHERE held_until <= now() FOR UPDATE SKIP LOCKED)))
      DELETE FROM glovebox.paces WHERE agent_id = ANY (ARRAY(
        SELECT agent_id FROM glovebox.paces WHERE paid_until < now() - interval '1 min' FOR UPDATE SKIP LOCKED)))",
                                      lapsed());
  update([&](Transaction& transaction) { transaction.query(sql, {Array(in_hand)}); });
}

std::map<const Claim*, std::int64_t> Inbox::fenced(Transaction& transaction, std::string_view statement,
                                                   std::span<const Claim* const> claims) const {
  std::map<const Claim*, std::int64_t> found;
  if (claims.empty()) return found;
  Array rows;
  Array pairs;
  std::map<std::pair<std::int64_t, std::int64_t>, const Claim*> by_pair;
  for (const Claim* claim : claims) {
    rows.add(claim->row);
    pairs.add(fmt::format("{} {}", claim->row, claim->attempt));
    by_pair[{claim->row, claim->attempt}] = claim;
  }
  for (const Row& row : transaction.query(fmt::format(fmt::runtime(statement), kFence), {rows, pairs, worker_})) {
    found[by_pair.at({row.integer(0), row.integer(1)})] = row.integer(2);
  }
  return found;
}

std::set<const Claim*> Inbox::standing(Transaction& transaction, std::span<const Claim* const> claims) {
  return keys_of(fenced(transaction, "SELECT id, attempt, 0 FROM glovebox.inbox WHERE {}", claims));
}

std::map<const Claim*, std::int64_t> Inbox::close(Transaction& transaction, std::span<const Claim* const> claims) {
  auto closed = fenced(transaction, "DELETE FROM glovebox.inbox WHERE {} RETURNING id, attempt, awaited", claims);
  for (const auto& [claim, awaited] : closed) {
    if (claim->workspace.empty()) continue;
    transaction.query(R"(
        UPDATE glovebox.inbox SET behind = false
        WHERE behind AND id = (SELECT min(id) FROM glovebox.inbox WHERE agent_id = $1 AND workspace = $2))",
                      {claim->key.agent_id, claim->workspace});
  }
  return closed;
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
