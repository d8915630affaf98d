#include "auditor/folding.h"

namespace glovebox::auditor {
namespace {

// One worker folds at a time. The number spells "gbalerts".
constexpr const char* kTakeTurns = R"(
  SELECT pg_advisory_xact_lock(7449623894426481779);
  DELETE FROM glovebox.alert_windows WHERE closes_at <= clock_timestamp())";

// A leak with no fingerprint could be of any secret, and an alert with no agent is about the log itself.
constexpr const char* kGroup = R"(
  SELECT encode(sha256(convert_to(concat_ws(' ', agent_id, rule, severity, fingerprint), 'UTF8')), 'hex'),
         array_agg(o.id ORDER BY o.id), count(*)
  FROM glovebox.outbox o JOIN audit.alert_rows USING (seq, item)
  WHERE o.id = ANY ($1::bigint[]) AND agent_id IS NOT NULL AND (fingerprint IS NOT NULL OR rule NOT LIKE 'secret-in-%')
  GROUP BY 1)";

constexpr const char* kCount = R"(
  INSERT INTO glovebox.alert_windows AS w (likeness, closes_at, seen)
  VALUES ($1, clock_timestamp() + $2 * interval '1 s', $3)
  ON CONFLICT (likeness) DO UPDATE SET seen = w.seen + excluded.seen
  RETURNING seen)";

// A row that is due or locked may be on its way to the broker, and a repeat must be identical, so its count is final.
constexpr const char* kAddToWaiting = R"(
  WITH waiting AS (
    UPDATE glovebox.outbox SET count = count + $4
    WHERE id = (SELECT o.id FROM glovebox.outbox o JOIN glovebox.alert_windows w ON o.id = w.outbox_id
                WHERE likeness = $1 AND closes_at > clock_timestamp() FOR UPDATE OF o SKIP LOCKED)
    RETURNING id)
  DELETE FROM glovebox.outbox WHERE id = ANY (($2::bigint[])[$3:]) AND EXISTS (TABLE waiting) RETURNING id)";

constexpr const char* kStartWaiting = R"(
  WITH w AS (UPDATE glovebox.alert_windows SET outbox_id = ($2::bigint[])[$3] WHERE likeness = $1 RETURNING *),
       folded AS (DELETE FROM glovebox.outbox WHERE id = ANY (($2::bigint[])[$3 + 1:]))
  UPDATE glovebox.outbox SET count = $4, not_before = closes_at FROM w WHERE id = outbox_id)";

}  // namespace

void fold_alerts(store::Transaction& transaction, std::span<const std::int64_t> rows, const Folding& folding) {
  const std::vector<store::Value> wanted = {store::Array(rows)};
  transaction.script(kTakeTurns);
  transaction.query("UPDATE glovebox.outbox SET count = 1 WHERE id = ANY ($1::bigint[])", wanted);
  for (const store::Row& group : transaction.query(kGroup, wanted)) {
    const std::int64_t size = group.integer(2);
    const std::int64_t seen = transaction.query(kCount, {group.text(0), folding.window.count(), size})[0].integer(0);
    const std::int64_t excess = std::min(size, seen - folding.after);
    if (excess <= 0) continue;
    const std::vector<store::Value> parameters = {group.text(0), group.text(1), size - excess + 1, excess};
    if (transaction.query(kAddToWaiting, parameters).empty()) transaction.query(kStartWaiting, parameters);
  }
}

}  // namespace glovebox::auditor
