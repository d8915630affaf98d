-- Fair claims, deadlines, cancellation and agents' rates.

ALTER TABLE glovebox.inbox
  ADD memory_mb bigint NOT NULL DEFAULT 512,       -- what a worker sets aside for it
  ADD ends_at   timestamptz,                       -- from then on it is claimed only to be given its outcome
  ADD halt      text;                              -- `cancelled` or `revoked`
DROP INDEX glovebox.inbox_id_idx;
CREATE INDEX inbox_waiting ON glovebox.inbox (agent_id, id) WHERE held_until IS NULL AND leased_until IS NULL;
CREATE INDEX inbox_leased ON glovebox.inbox (agent_id) WHERE leased_until IS NOT NULL;
CREATE INDEX inbox_ending ON glovebox.inbox (ends_at) WHERE ends_at IS NOT NULL;

-- Claims for an agent that has limits take turns by locking its row. Each start moves `paid_until` on by one interval.
CREATE TABLE glovebox.paces (
  agent_id   text COLLATE "C" PRIMARY KEY,
  paid_until timestamptz NOT NULL
) WITH (fillfactor = 50, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000);

CREATE OR REPLACE VIEW audit.events AS
SELECT recorded_at, kind, asked_by, reason, seq, agent_id, request_id
FROM audit.event_rows
WHERE kind <> 'rejected';
