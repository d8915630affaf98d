-- Jobs that are held for a person's decision, and bursts of failures.

ALTER TABLE glovebox.inbox
  ADD held_until timestamptz,                      -- while it is set, workers pass the row over
  ADD was_held   boolean NOT NULL DEFAULT false;
CREATE INDEX ON glovebox.inbox (id) WHERE held_until IS NULL;
CREATE INDEX ON glovebox.inbox (held_until) WHERE held_until IS NOT NULL;
CREATE INDEX ON glovebox.inbox (agent_id) WHERE held_until IS NOT NULL;

CREATE INDEX ON audit.event_rows (request_id, agent_id) WHERE kind IN ('approval', 'veto');
CREATE INDEX ON audit.outcome_rows (agent_id, recorded_at) WHERE status <> 'ok';

-- The `held` records of jobs that have since moved on, each with the job's outcome if it has one.
CREATE VIEW audit.past_holds AS
SELECT h.seq, e.finished_seq, e.finished_at
FROM audit.outcome_rows h,
     LATERAL (SELECT * FROM audit.executions WHERE agent_id = h.agent_id AND request_id = h.request_id LIMIT 1) e
WHERE h.status = 'held' AND e.seq > h.seq;

-- The alerts of those records, at the place and time of the outcome.
CREATE VIEW audit.carried_alerts AS
SELECT p.finished_seq AS seq, p.finished_at AS recorded_at, a.alert_id, a.rule, a.severity, a.fingerprint
FROM audit.past_holds p JOIN audit.alert_rows a USING (seq)
WHERE p.finished_seq IS NOT NULL;

-- What people decided. Only `audit verify` and `glovebox approvals` check the signatures.
CREATE VIEW audit.approvals AS
SELECT recorded_at, agent_id, request_id, kind = 'approval' AS approved, asked_by AS decided_by, reason, seq
FROM audit.event_rows
WHERE kind IN ('approval', 'veto');
