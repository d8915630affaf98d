// Storing and marking requests. Claims and leases are in claims.cpp.
#include "ingest/inbox.h"

#include <algorithm>

#include "store/keys.h"

namespace glovebox::ingest {

using store::Array;
using store::Mode;
using store::Row;
using store::Transaction;
using store::Value;

Inbox::Inbox(store::Database& database, const KeyRing& keys, std::string worker, std::chrono::milliseconds lease)
    : database_(database), keys_(keys), worker_(std::move(worker)), lease_(lease) {}

// Binds a ciphertext to its row, so that it cannot be moved to another agent, id or key.
std::string Inbox::context_of(const RequestKey& key, const Sender& sender) {
  const std::string context = fmt::format("inbox {} {}", key.agent_id, key.id);
  return sender.method == Auth::kNone ? context
                                      : fmt::format("{} {} {}", context, name_of(sender.method), sender.key_id);
}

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
  Array agents, ids, digests, sealed, topics, partitions, offsets, methods, key_ids, traces, memories, deadlines,
      workspaces, behind;
  std::set<std::pair<std::string_view, std::string_view>> named;
  for (const auto& [key, digest, message, sender, traceparent, memory_mb, deadline_us, workspace] : arrivals) {
    const std::optional<Origin>& origin = message->origin;
    agents.add(key.agent_id);
    ids.add(key.id);
    digests.add(digest);
    sealed.add(Value::bytes(keys_.seal(message->bytes, context_of(key, sender))));
    topics.add(origin ? Value(origin->topic) : Value());
    partitions.add(origin ? Value(origin->partition) : Value());
    offsets.add(origin ? Value(origin->offset) : Value());
    methods.add(name_of(sender.method));
    key_ids.add(sender.key_id.empty() ? Value() : Value(sender.key_id));
    traces.add(traceparent.empty() ? Value() : Value(traceparent));
    memories.add(memory_mb);
    deadlines.add(deadline_us ? Value::time(*deadline_us) : Value());
    workspaces.add(workspace.empty() ? Value() : Value(workspace));
    behind.add(std::int64_t{workspace.empty() || named.emplace(key.agent_id, workspace).second ? 0 : 1});
  }
  transaction.query(R"(
      INSERT INTO glovebox.inbox (topic, agent_id, request_id, request_digest, sealed, "partition", "offset", auth,
                                  key_id, traceparent, memory_mb, ends_at, workspace, behind, awaited, leased_until)
      SELECT topic, agent, id, digest, sealed, part, place, auth, key_id, trace, memory_mb, ends_at, space,
             follows = 1 OR (space IS NOT NULL AND
               (SELECT true FROM glovebox.inbox WHERE agent_id = agent AND workspace = space LIMIT 1) IS NOT NULL),
             (topic IS NOT NULL)::integer, CASE WHEN topic IS NULL THEN now() + $15 * interval '1 ms' END
      FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::bytea[], $6::integer[], $7::bigint[], $8::text[],
                  $9::text[], $10::text[], $11::bigint[], $12::timestamptz[], $13::text[], $14::integer[])
        AS arrival (topic, agent, id, digest, sealed, part, place, auth, key_id, trace, memory_mb, ends_at, space, follows))",
                    {topics, agents, ids, digests, sealed, partitions, offsets, methods, key_ids, traces, memories,
                     deadlines, workspaces, behind, lease_.count()});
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

Backlog Inbox::backlog() {
  Backlog backlog;
  database_.transact(Mode::kSnapshot, [&](Transaction& transaction) {
    for (const Row& row : transaction.query(R"(
        SELECT coalesce("partition", -1),
               held_until IS NOT NULL OR behind AND (agent_id, workspace) IN (
                 SELECT agent_id, workspace FROM glovebox.inbox WHERE held_until IS NOT NULL AND workspace IS NOT NULL),
               leased_until IS NOT NULL, count(*),
               (extract(epoch FROM now() - min(received_at)) * 1000)::bigint
        FROM glovebox.inbox GROUP BY 1, 2, 3)")) {
      const bool held = row.text(1) == "t";
      const bool running = row.text(2) == "t";
      (held ? backlog.held : (running ? backlog.running : backlog.waiting)) += row.integer(3);
      if (!held) backlog.by_partition[row.integer(0)] += row.integer(3);
      if (!held && !running) backlog.oldest_waiting_ms = std::max(backlog.oldest_waiting_ms, row.integer(4));
    }
    // An alert that is being folded waits on purpose.
    backlog.unpublished =
        transaction.query("SELECT count(*) FROM glovebox.outbox WHERE not_before <= now() + interval '2 s'")[0].integer(
            0);
  });
  return backlog;
}

std::set<std::pair<std::string, std::string>> Inbox::choked(Transaction& transaction,
                                                            const std::set<std::string>& agents) {
  std::set<std::pair<std::string, std::string>> found;
  if (agents.empty()) return found;
  Array wanted;
  for (const std::string& agent_id : agents) wanted.add(agent_id);
  for (const Row& row : transaction.query(R"(
      SELECT agent_id, workspace, sum(followers) OVER (PARTITION BY agent_id)::bigint FROM glovebox.inbox held, LATERAL (
        SELECT count(*) FROM glovebox.inbox WHERE agent_id = held.agent_id AND workspace = held.workspace AND behind
      ) counted (followers)
      WHERE agent_id = ANY ($1::text[]) AND held_until IS NOT NULL AND workspace IS NOT NULL)",
                                          {wanted})) {
    if (row.integer(2) >= kMostBehindHeld) found.emplace(row.text(0), row.text(1));
  }
  return found;
}

std::optional<std::string> Inbox::held_ahead_of(const RequestKey& key) {
  const store::Rows rows = database_.query(Mode::kSnapshot, R"(
      SELECT held.request_id FROM glovebox.inbox own JOIN glovebox.inbox held USING (agent_id, workspace)
      WHERE agent_id = $1 AND own.request_id = $2 AND own.behind AND held.held_until > now())",
                                           {key.agent_id, key.id});
  return rows.empty() ? std::nullopt : std::optional(std::string(rows[0].text(0)));
}

bool Inbox::cancel(Transaction& transaction, const RequestKey& key, bool publish) {
  return !transaction
              .query(R"(
      UPDATE glovebox.inbox SET halt = $3, ends_at = now(), awaited = greatest(awaited, $4)
      WHERE agent_id = $1 AND request_id = $2 RETURNING id)",
                     {key.agent_id, key.id, name_of(Halt::kCancelled), std::int64_t{publish ? 1 : 0}})
              .empty();
}

// A job that is running is marked too, in case its worker is lost.
std::int64_t Inbox::revoke(Transaction& transaction, const std::string& key_id) {
  return transaction
      .query(R"(
      WITH marked AS (
        UPDATE glovebox.inbox SET halt = $2, ends_at = now() WHERE halt IS NULL AND (key_id = $1 OR
          (agent_id, request_id) IN (SELECT agent_id, request_id FROM glovebox.submissions WHERE key_id = $1))
        RETURNING leased_until)
      SELECT count(*) FROM marked WHERE leased_until IS NULL)",
             {key_id, name_of(Halt::kRevoked)})[0]
      .integer(0);
}

void Inbox::wake(Transaction& transaction, const RequestKey& key) {
  transaction.query("UPDATE glovebox.inbox SET held_until = NULL WHERE agent_id = $1 AND request_id = $2",
                    {key.agent_id, key.id});
}

std::int64_t Inbox::parked_of(const std::string& agent_id) {
  const std::string sql = "SELECT count(*) FROM glovebox.inbox WHERE agent_id = $1 AND held_until IS NOT NULL";
  return database_.query(Mode::kSnapshot, sql, {agent_id})[0].integer(0);
}

}  // namespace glovebox::ingest
