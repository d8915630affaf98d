-- Who sent each request, what it was given, and the trace that it is part of.

ALTER TABLE glovebox.inbox
  ADD auth        text NOT NULL DEFAULT 'none',
  ADD key_id      text,
  ADD traceparent text;

ALTER TABLE audit.admission_rows
  ADD auth     text,
  ADD key_id   text COLLATE "C",
  ADD secrets  jsonb,                              -- the names of those granted
  ADD trace_id text COLLATE "C";
CREATE INDEX ON audit.admission_rows (key_id, recorded_at) WHERE key_id IS NOT NULL;
CREATE INDEX ON audit.admission_rows (trace_id) WHERE trace_id IS NOT NULL;
CREATE INDEX ON audit.admission_rows USING gin (secrets) WITH (gin_pending_list_limit = 256) WHERE secrets IS NOT NULL;

CREATE OR REPLACE VIEW audit.executions AS
SELECT a.agent_id, a.request_id, a.user_id, a.language, a.profile, a.task, a.labels, a.code_digest, a.code_preview,
       o.status, o.reason, o.exit_code, o.signal, o.limit_hit, o.wall_ms, o.cpu_ms, o.memory_kb, o.redactions, o.alerts,
       a.recorded_at,
       CASE WHEN a.started THEN a.recorded_at END AS started_at,
       o.recorded_at AS finished_at,
       (SELECT min(erased_at) FROM audit.erased_records x WHERE x.seq IN (a.seq, o.seq)) AS erased_at,
       a.attempt, a.worker, a.backend, a.controls, a.limits, a.topic, a."partition", a."offset",
       a.seq,
       o.seq AS finished_seq,
       a.auth, a.key_id, a.secrets, a.trace_id
FROM audit.admission_rows a
LEFT JOIN audit.outcome_rows o ON o.agent_id = a.agent_id AND o.request_id = a.request_id AND o.seq >= a.seq
WHERE NOT EXISTS (
  SELECT FROM audit.admission_rows later
  WHERE later.agent_id = a.agent_id AND later.request_id = a.request_id AND later.seq > a.seq);

CREATE OR REPLACE VIEW audit.unfinished AS
SELECT e.*
FROM glovebox.inbox i,
     LATERAL (SELECT * FROM audit.executions WHERE agent_id = i.agent_id AND request_id = i.request_id LIMIT 1) e
WHERE i.attempt > 0 AND e.finished_seq IS NULL;

CREATE OR REPLACE FUNCTION audit.erase(erasure bigint, seqs bigint[]) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog AS $$
  INSERT INTO audit.erased SELECT unnest(seqs), erasure;
  DELETE FROM audit.payloads WHERE seq = ANY (seqs);
  UPDATE audit.admission_rows
    SET topic = NULL, user_id = NULL, profile = NULL, task = NULL, labels = NULL, code_preview = NULL,
        secrets = NULL, trace_id = NULL
    WHERE seq = ANY (seqs);
  UPDATE audit.outcome_rows SET reason = NULL WHERE seq = ANY (seqs);
  UPDATE audit.alert_rows
    SET user_id = NULL, explanation = NULL, evidence = NULL, location = NULL, fingerprint = NULL, secret_name = NULL
    WHERE seq = ANY (seqs);
  UPDATE audit.redaction_rows SET location = NULL, fingerprint = NULL, secret_name = NULL WHERE seq = ANY (seqs);
  UPDATE audit.event_rows SET reason = NULL, asked_by = NULL WHERE seq = ANY (seqs);
$$;
